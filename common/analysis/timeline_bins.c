#include "analysis/timeline_bins.h"

enum {
    PART_RECORDS = 32768
};

/* One thread on its way through the columns. Times are nanoseconds since 1970. */
struct passage {
    struct timeline_bins *bins;
    const struct bin_request *request;
    uint64_t origin;
    uint32_t column;
    uint64_t column_end;
    uint64_t time; /* all before it has been counted */
    uint32_t key;  /* of the record that holds at that time */
};

static uint64_t column_start(const struct passage *passage, size_t column) {
    const struct bin_request *request = passage->request;
    uint64_t width = request->to - request->from;
    uint64_t offset =
        width / request->columns * column + width % request->columns * column / request->columns;
    return passage->origin + request->from + offset;
}

static void close_column(struct passage *passage) {
    struct timeline_bins *bins = passage->bins;
    for (size_t i = 0; i < bins->touched.count; i++) {
        uint32_t key = bins->touched.items[i];
        bool is_new;
        uint32_t number =
            id_map_number(&bins->positions, (uint64_t)passage->column << 32 | key, &is_new);
        if (is_new)
            array_push(&bins->list, (struct bin){passage->column, key, 0});
        bins->list.items[number - 1].nanoseconds += bins->sums.items[key];
        bins->sums.items[key] = 0;
    }
    bins->touched.count = 0;
    passage->column++;
    passage->column_end = column_start(passage, (size_t)passage->column + 1);
}

/* Counts the time up to `end`, which lies within the column. */
static inline void count_until(struct passage *passage, uint64_t end) {
    struct timeline_bins *bins = passage->bins;
    if (end <= passage->time)
        return;
    if (passage->key) {
        if (bins->sums.items[passage->key] == 0)
            array_push(&bins->touched, passage->key);
        bins->sums.items[passage->key] += end - passage->time;
    }
    passage->time = end;
}

/* A record lasts until the next, so a trace's last one has no duration. */
static void pass_records(struct passage *passage, const struct trace_part *trace) {
    size_t columns = passage->request->columns;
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

static bool add_thread(struct passage passage, const struct run_thread *thread,
                       struct error *error) {
    struct timeline_bins *bins = passage.bins;
    const struct trace_part *part = &bins->reader.trace.part;
    passage.time = column_start(&passage, 0);
    passage.column_end = column_start(&passage, 1);
    for (struct thread_cursor cursor = {.thread = thread}; !cursor.is_at_end;) {
        if (!thread_trace_next(&bins->reader, &cursor, PART_RECORDS, error))
            return false;
        if (part->count)
            time_span_widen(&bins->span, (struct time_span){part->records[0].time, cursor.time});
        pass_records(&passage, part);
    }
    close_column(&passage);
    return true;
}

bool timeline_bins_fill(struct timeline_bins *bins, const struct timeline *timeline, size_t lane,
                        const struct bin_request *request, struct error *error) {
    const struct thread_sets *sets = &timeline->sets;
    const struct thread_set *first = &sets->list.items[timeline->lanes.items[lane].first];
    const struct thread_set *last = &sets->list.items[timeline->lanes.items[lane].last];
    struct passage passage = {bins, request, .origin = timeline->origins[first->run_number]};
    bins->list.count = 0;
    bins->span = (struct time_span){0};
    bins->reader.run = request->run;
    bins->reader.keys = request->keys;
    bins->reader.is_quiet = request->is_quiet;
    id_map_clear(&bins->positions);
    array_extend(&bins->sums, request->key_count);
    for (size_t i = first->first; i < last->first + last->count; i++) {
        const struct run_thread *thread = sets->threads.items[i];
        if (timeline_shows(timeline, thread) && !add_thread(passage, thread, error))
            return false;
    }
    return true;
}

void timeline_bins_free(struct timeline_bins *bins) {
    array_free(&bins->list);
    thread_reader_free(&bins->reader);
    id_map_free(&bins->positions);
    array_free(&bins->sums);
    array_free(&bins->touched);
}
