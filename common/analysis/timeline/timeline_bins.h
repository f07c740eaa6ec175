/* Adds up, column by column, the time that some threads spend under each key. A zeroed struct is
 * ready, and is reused from lane to lane. It owns its parts. */
#ifndef ANALYSIS_TIMELINE_TIMELINE_BINS_H
#define ANALYSIS_TIMELINE_TIMELINE_BINS_H

#include "analysis/timeline/thread_trace.h"

struct bin_request {
    const struct run *run;
    const uint32_t *keys; /* by context; time under the key 0 is not counted */
    size_t key_count;     /* above every key */
    uint64_t from, to;    /* nanoseconds since the origin */
    size_t columns;
    bool is_quiet;
    struct trace_listener listener;
};

struct bin {
    uint32_t key;
    uint64_t nanoseconds;
};

struct bin_list {
    struct bin *items;
    size_t count, capacity;
};

struct timeline_bins {
    struct time_span span; /* of all records */

    struct bin_request request;
    struct thread_reader reader;
    ARRAY(struct bin_list) columns; /* a key may be in a column several times */
    ARRAY(uint64_t) starts;         /* of the columns, and then the end */
    ARRAY(uint64_t) sums;           /* by key; zero but while a column is joined */
};

/* Forgets all threads. The origin is in nanoseconds since 1970. */
void timeline_bins_start(struct timeline_bins *bins, const struct bin_request *request,
                         uint64_t origin);
bool timeline_bins_add(struct timeline_bins *bins, const struct run_thread *thread,
                       struct error *error);

/* Has each key once, and not the key 0. */
const struct bin_list *timeline_bins_column(struct timeline_bins *bins, size_t column);

/* Replaces the list by the same of all columns together. */
void timeline_bins_total(struct timeline_bins *bins, struct bin_list *total);

void timeline_bins_free(struct timeline_bins *bins);

#endif
