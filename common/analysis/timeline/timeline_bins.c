#include "analysis/timeline/timeline_bins.h"

enum {
    PART_RECORDS = 32768,
    LEAST_BINS_TO_JOIN = 256,
};

static inline void add_to_sum(struct timeline_bins *bins, uint32_t key, uint64_t nanoseconds) {
    if (key == 0)
        return;
    if (bins->sums.items[key] == 0)
        array_push(&bins->touched, key);
    bins->sums.items[key] += nanoseconds;
}

static void add_to_sums(struct timeline_bins *bins, const struct bin_list *list,
                        const uint32_t *joined) {
    for (const struct bin *bin = list->items; bin < list->items + list->count; bin++)
        add_to_sum(bins, joined ? joined[bin->key] : bin->key, bin->nanoseconds);
}

static void move_sums(struct timeline_bins *bins, uint32_t column, struct bin_list *list) {
    for (size_t i = 0; i < bins->touched.count; i++) {
        uint32_t key = bins->touched.items[i];
        array_push(list, (struct bin){column, key, bins->sums.items[key]});
        bins->sums.items[key] = 0;
    }
    bins->touched.count = 0;
}

/* One thread on its way through the columns. Times are nanoseconds since 1970. */
struct passage {
    struct timeline_bins *bins;
    uint32_t column;
    uint64_t column_end;
    uint64_t time; /* all before it has been counted */
    uint32_t key;  /* of the record that holds at that time */
};

static uint64_t column_start(const struct timeline_bins *bins, size_t column) {
    const struct bin_request *request = &bins->request;
    uint64_t width = request->to - request->from;
    uint64_t offset =
        width / request->columns * column + width % request->columns * column / request->columns;
    return bins->origin + request->from + offset;
}

static void join_column(struct timeline_bins *bins, uint32_t column) {
    struct bin_list *list = &bins->columns.items[column];
    add_to_sums(bins, list, NULL);
    list->count = 0;
    move_sums(bins, column, list);
}

/* A column's bins are joined before they need more room, so that memory follows the keys and not
 * the threads. */
static void close_column(struct passage *passage) {
    struct timeline_bins *bins = passage->bins;
    struct bin_list *list = &bins->columns.items[passage->column];
    size_t capacity = list->capacity;
    move_sums(bins, passage->column, list);
    if (list->count >= LEAST_BINS_TO_JOIN && list->capacity > capacity)
        join_column(bins, passage->column);
    passage->column++;
    passage->column_end = column_start(bins, (size_t)passage->column + 1);
}

/* Counts the time up to `end`, which lies within the column. */
static inline void count_until(struct passage *passage, uint64_t end) {
    if (end <= passage->time)
        return;
    add_to_sum(passage->bins, passage->key, end - passage->time);
    passage->time = end;
}

/* A record lasts until the next, so a trace's last one has no duration. */
static void pass_records(struct passage *passage, const struct trace_part *trace) {
    size_t columns = passage->bins->request.columns;
    for (size_t i = 0; i < trace->count; i++) {
        struct trace_record record = trace->records[i];
        while (record.time > passage->column_end && passage->column < columns) {
            count_until(passage, passage->column_end);
            close_column(passage);
        }
        if (passage->column == columns)
            return;
        count_until(passage, record.time);
        passage->key = record.context == TRACE_UNKNOWN ? 0 : record.context;
    }
}

void timeline_bins_start(struct timeline_bins *bins, const struct bin_request *request,
                         uint64_t origin) {
    bins->request = *request;
    bins->origin = origin;
    bins->span = (struct time_span){0};
    bins->reader.run = request->run;
    bins->reader.keys = request->keys;
    bins->reader.is_quiet = request->is_quiet;
    array_extend(&bins->sums, request->key_count);
    array_extend(&bins->columns, request->columns);
    for (size_t column = 0; column < request->columns; column++)
        bins->columns.items[column].count = 0;
}

bool timeline_bins_add(struct timeline_bins *bins, const struct run_thread *thread,
                       struct error *error) {
    struct passage passage = {bins, .column_end = column_start(bins, 1),
                              .time = column_start(bins, 0)};
    const struct trace_part *part = &bins->reader.trace.part;
    for (struct thread_cursor cursor = {.thread = thread}; !cursor.is_at_end;) {
        if (!thread_trace_next(&bins->reader, &cursor, PART_RECORDS, error))
            return false;
        if (part->count)
            time_span_widen(&bins->span, (struct time_span){part->records[0].time, cursor.time});
        pass_records(&passage, part);
    }
    if (passage.column < bins->request.columns)
        close_column(&passage);
    return true;
}

void timeline_bins_join(struct timeline_bins *bins) {
    for (uint32_t column = 0; column < bins->request.columns; column++)
        join_column(bins, column);
}

void timeline_bins_list(struct timeline_bins *bins, const uint32_t *joined, struct bin_list *list) {
    list->count = 0;
    for (uint32_t column = 0; column < bins->request.columns; column++) {
        add_to_sums(bins, &bins->columns.items[column], joined);
        move_sums(bins, column, list);
    }
}

void timeline_bins_free(struct timeline_bins *bins) {
    for (size_t column = 0; column < bins->columns.count; column++)
        array_free(&bins->columns.items[column]);
    array_free(&bins->columns);
    thread_reader_free(&bins->reader);
    array_free(&bins->sums);
    array_free(&bins->touched);
}
