#include "analysis/timeline/timeline_bins.h"

enum {
    LEAST_BINS_TO_JOIN = 256,
    RECORDS_AT_ONCE = 32,
};

/* The loops of this file have no branches, which could not be predicted. */
static void join(struct bin_list *list, uint64_t *sums) {
    struct bin *items = list->items;
    size_t kept = 0;
    for (size_t i = 0, count = list->count; i < count; i++) {
        struct bin bin = items[i];
        items[kept].key = bin.key;
        kept += (sums[bin.key] == 0) & (bin.nanoseconds != 0) & (bin.key != 0);
        sums[bin.key] += bin.nanoseconds;
    }
    for (size_t i = 0; i < kept; i++) {
        items[i].nanoseconds = sums[items[i].key];
        sums[items[i].key] = 0;
    }
    list->count = kept;
}

const struct bin_list *timeline_bins_column(struct timeline_bins *bins, size_t column) {
    join(&bins->columns.items[column], bins->sums.items);
    return &bins->columns.items[column];
}

void timeline_bins_total(struct timeline_bins *bins, struct bin_list *total) {
    total->count = 0;
    for (size_t column = 0; column < bins->request.columns; column++) {
        const struct bin_list *list = &bins->columns.items[column];
        array_reserve(total, total->count + list->count);
        for (size_t i = 0; i < list->count; i++)
            total->items[total->count++] = list->items[i];
    }
    join(total, bins->sums.items);
}

/* A column's bins are joined before they get more room, so that memory follows the keys and not the
 * threads. */
static void make_room(struct timeline_bins *bins, size_t column) {
    struct bin_list *list = &bins->columns.items[column];
    if (list->count >= LEAST_BINS_TO_JOIN)
        timeline_bins_column(bins, column);
    array_reserve(list, 2 * list->count + RECORDS_AT_ONCE + 1);
}

/* One thread on its way through the columns. Times are nanoseconds since 1970. */
struct passage {
    size_t column;
    uint64_t time; /* all before it has been counted */
    uint32_t key;  /* of the record that holds at that time */
};

/* Adds a bin for each stretch of one key, as far as the end of the column or of the records. */
static inline const struct trace_record *pass_column(struct timeline_bins *bins,
                                                     struct passage *passage,
                                                     const struct trace_record *record,
                                                     const struct trace_record *end) {
    const uint32_t *keys = bins->request.keys;
    struct bin_list *list = &bins->columns.items[passage->column];
    uint64_t column_end = bins->starts.items[passage->column + 1];
    if (list->count + RECORDS_AT_ONCE >= list->capacity)
        make_room(bins, passage->column);
    struct bin *bin = list->items + list->count;
    uint64_t start = passage->time;
    for (; record < end && record->time <= column_end; record++) {
        uint32_t key = record->context == TRACE_UNKNOWN ? 0 : keys[record->context];
        uint64_t changes = key != passage->key;
        passage->time = MAX(record->time, passage->time);
        *bin = (struct bin){passage->key, passage->time - start};
        start += bin->nanoseconds & -changes;
        bin += changes;
        passage->key = key;
    }
    if (record < end) {
        passage->time = column_end;
        passage->column++;
    }
    *bin++ = (struct bin){passage->key, passage->time - start};
    list->count = (size_t)(bin - list->items);
    return record;
}

/* A record lasts until the next, so a trace's last one has no duration. */
static struct passage pass_records(struct timeline_bins *bins, struct passage passage,
                                   const struct trace_part *part) {
    const struct trace_record *record = part->records;
    const struct trace_record *end = record + part->count;
    while (record < end && passage.column < bins->request.columns)
        record = pass_column(bins, &passage, record, record + MIN(end - record, RECORDS_AT_ONCE));
    return passage;
}

void timeline_bins_start(struct timeline_bins *bins, const struct bin_request *request,
                         uint64_t origin) {
    bins->request = *request;
    bins->span = (struct time_span){0};
    bins->reader.run = request->run;
    bins->reader.is_quiet = request->is_quiet;
    array_extend(&bins->sums, request->key_count);
    size_t columns = request->columns;
    uint64_t width = request->to - request->from;
    array_extend(&bins->columns, columns);
    array_extend(&bins->starts, columns + 1);
    for (size_t column = 0; column <= columns; column++)
        bins->starts.items[column] =
            origin + request->from + width / columns * column + width % columns * column / columns;
    for (size_t column = 0; column < columns; column++)
        bins->columns.items[column].count = 0;
}

bool timeline_bins_add(struct timeline_bins *bins, const struct run_thread *thread,
                       struct error *error) {
    struct passage passage = {.time = bins->starts.items[0]};
    struct trace_part *part = &bins->reader.trace.part;
    struct trace_listener listener = bins->request.listener;
    bool done = true;
    for (struct thread_cursor cursor = {.thread = thread}; done && !cursor.is_at_end;) {
        done = thread_trace_next(&bins->reader, &cursor, TRACE_PART_RECORDS, error);
        if (done && part->count) {
            time_span_widen(&bins->span, (struct time_span){part->records[0].time, cursor.time});
            passage = pass_records(bins, passage, part);
        }
        done = done && (!listener.take || listener.take(listener.argument, &cursor, part, error));
    }
    return done;
}

void timeline_bins_free(struct timeline_bins *bins) {
    for (size_t column = 0; column < bins->columns.count; column++)
        array_free(&bins->columns.items[column]);
    array_free(&bins->columns);
    array_free(&bins->starts);
    thread_reader_free(&bins->reader);
    array_free(&bins->sums);
}
