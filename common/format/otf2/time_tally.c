#include "format/otf2/time_tally.h"

#include "format/otf2/wait_states.h"

enum {
    OWN_COLUMN = TALLY_COLUMNS,
    LEAST_STRIDE = 32,
};

void time_tally_init(struct time_tally *tally, const struct event_trace *trace) {
    size_t context_count = cct_size(trace->intervals.tree);
    *tally = (struct time_tally){trace, allocate(trace->locations.count, sizeof *tally->locations),
                                 allocate(context_count + 1, sizeof *tally->contexts),
                                 .waiting = (uint32_t)context_count};
    for (size_t i = 0; i < trace->locations.count; i++)
        tally->locations[i].wait_end = trace->locations.items[i].waits.end;
}

void time_tally_free(struct time_tally *tally) {
    for (size_t i = 0; i < tally->trace->locations.count; i++)
        free(tally->locations[i].running_sums);
    free(tally->locations);
    free(tally->contexts);
    array_free(&tally->listed);
}

void time_tally_clear(struct time_tally *tally) {
    for (size_t i = 0; i < tally->listed.count; i++)
        tally->contexts[tally->listed.items[i]] = (struct tallied_context){0};
    tally->listed.count = 0;
}

static inline void add_time(struct time_tally *tally, uint32_t context, unsigned column,
                            int64_t nanoseconds) {
    struct tallied_context *tallied = &tally->contexts[context];
    tallied->nanoseconds[column] += nanoseconds;
    if (!tallied->is_listed)
        array_push(&tally->listed, context);
    tallied->is_listed = true;
}

/* The number of records before this time. The search widens from the hint. */
static inline uint32_t records_before(const struct trace_location *location, uint64_t time,
                                      uint32_t hint) {
    const struct trace_record *records = location_records(location);
    size_t count = location_record_count(location);
    size_t low = hint;
    size_t high = hint;
    for (size_t step = 1; low > 0 && records[low - 1].time >= time; step *= 2) {
        high = low - 1;
        low -= MIN(step, low);
    }
    for (size_t step = 1; high < count && records[high].time < time; step *= 2) {
        low = high + 1;
        high = MIN(high + step, count);
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (records[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

uint32_t time_tally_waits_before(const struct time_tally *tally, uint32_t location, uint64_t time) {
    const struct trace_location *own = &tally->trace->locations.items[location];
    const struct wait_state *waits = tally->trace->waits.items;
    size_t high = tally->locations[location].wait_end;
    size_t low = high;
    for (size_t step = 1; low > own->waits.first && wait_start(own, &waits[low - 1]) >= time;
         step *= 2) {
        high = low - 1;
        low -= MIN(step, low - own->waits.first);
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (wait_start(own, &waits[middle]) < time)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

/* The stretch's hint is the number of records before its end. */
static void add_each_record(struct time_tally *tally, const struct tallied_stretch *stretch) {
    const struct trace_location *location = &tally->trace->locations.items[stretch->location];
    const struct trace_record *records = location_records(location);
    struct time_span span = stretch->span;
    uint64_t time = span.end;
    for (uint32_t next = stretch->hint; time > span.start; next--) {
        uint64_t earlier = next ? MAX(records[next - 1].time, span.start) : span.start;
        add_time(tally, next ? location_context(location, next - 1) : CCT_ROOT, stretch->column,
                 stretch->sign * (int64_t)(time - earlier));
        time = earlier;
    }
    const struct wait_state *waits = tally->trace->waits.items;
    for (uint32_t next = time_tally_waits_before(tally, stretch->location, span.end);
         next > location->waits.first && waits[next - 1].end > span.start; next--) {
        const struct wait_state *wait = &waits[next - 1];
        uint64_t overlap = MIN(wait->end, span.end) - MAX(wait_start(location, wait), span.start);
        int64_t moved = stretch->sign * (int64_t)overlap;
        add_time(tally, location_context(location, wait->record), stretch->column, -moved);
        add_time(tally, tally->waiting, stretch->column, moved);
    }
}

/* The cells of a row of running sums: the ids of the location's trace, and then the waits. */
static size_t row_length(const struct trace_location *location) {
    return location->thread.paths.count + 2;
}

static uint32_t context_of_cell(const struct time_tally *tally,
                                const struct trace_location *location, size_t cell) {
    return cell + 1 == row_length(location)
               ? tally->waiting
               : interval_traced_context(&location->thread, (uint32_t)cell);
}

static size_t stride_of(const struct trace_location *location) {
    return MAX(2 * row_length(location), LEAST_STRIDE);
}

static int64_t *make_running_sums(struct time_tally *tally, uint32_t position) {
    const struct trace_location *location = &tally->trace->locations.items[position];
    const struct trace_record *records = location_records(location);
    size_t length = row_length(location);
    size_t stride = stride_of(location);
    size_t rows = (location_record_count(location) - 1) / stride + 1;
    int64_t *sums = allocate(rows * length, sizeof *sums);
    for (size_t row = 1; row < rows; row++) {
        struct time_span span = {records[(row - 1) * stride].time, records[row * stride].time};
        add_each_record(tally, &(struct tallied_stretch){position, span, (uint32_t)(row * stride),
                                                         OWN_COLUMN, 1});
        for (size_t cell = 0; cell < length; cell++) {
            int64_t *own =
                &tally->contexts[context_of_cell(tally, location, cell)].nanoseconds[OWN_COLUMN];
            sums[row * length + cell] = sums[(row - 1) * length + cell] + *own;
            *own = 0;
        }
    }
    return sums;
}

/* Only the two ends are taken record by record. */
static void add_long_stretch(struct time_tally *tally, struct tallied_stretch stretch) {
    const struct trace_location *location = &tally->trace->locations.items[stretch.location];
    const struct trace_record *records = location_records(location);
    int64_t **sums = &tally->locations[stretch.location].running_sums;
    if (!*sums)
        *sums = make_running_sums(tally, stretch.location);
    size_t length = row_length(location);
    size_t stride = stride_of(location);
    size_t first = records_before(location, stretch.span.start, stretch.hint) / stride + 1;
    size_t last = (stretch.hint - 1) / stride;
    for (size_t cell = 0; cell < length; cell++) {
        int64_t time = (*sums)[last * length + cell] - (*sums)[first * length + cell];
        if (time)
            add_time(tally, context_of_cell(tally, location, cell), stretch.column,
                     stretch.sign * time);
    }
    struct tallied_stretch head = stretch;
    head.hint = (uint32_t)(first * stride);
    head.span.end = records[head.hint].time;
    add_each_record(tally, &head);
    stretch.span.start = records[last * stride].time;
    add_each_record(tally, &stretch);
}

void time_tally_add(struct time_tally *tally, struct tallied_stretch *stretch) {
    const struct trace_location *location = &tally->trace->locations.items[stretch->location];
    if (stretch->span.start >= stretch->span.end)
        return;
    stretch->hint = records_before(location, stretch->span.end, stretch->hint);
    size_t long_count = 3 * stride_of(location);
    if (stretch->hint > long_count &&
        location_records(location)[stretch->hint - long_count].time > stretch->span.start)
        add_long_stretch(tally, *stretch);
    else
        add_each_record(tally, stretch);
}
