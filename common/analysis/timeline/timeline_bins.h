/* Adds up, column by column, the time that some threads spend under each key. A zeroed struct is
 * ready, and is reused from lane to lane. It owns its parts. */
#ifndef ANALYSIS_TIMELINE_TIMELINE_BINS_H
#define ANALYSIS_TIMELINE_TIMELINE_BINS_H

#include "analysis/timeline/thread_trace.h"

struct bin_request {
    const struct run *run;
    const uint32_t *keys; /* by context; time under the key 0 is not counted */
    size_t key_count;     /* above every key, and above all that keys are joined into */
    uint64_t from, to;    /* nanoseconds since the origin */
    size_t columns;
    bool is_quiet;
};

struct bin {
    uint32_t column, key;
    uint64_t nanoseconds;
};

struct bin_list {
    struct bin *items;
    size_t count, capacity;
};

struct timeline_bins {
    struct time_span span; /* of all records */

    struct bin_request request;
    uint64_t origin;
    struct thread_reader reader;
    ARRAY(struct bin_list) columns; /* a key may be in a column several times */
    ARRAY(uint64_t) sums;           /* by key, in the column at hand */
    ARRAY(uint32_t) touched;        /* the keys that have such a sum */
};

/* Forgets all threads. The origin is in nanoseconds since 1970. */
void timeline_bins_start(struct timeline_bins *bins, const struct bin_request *request,
                         uint64_t origin);
bool timeline_bins_add(struct timeline_bins *bins, const struct run_thread *thread,
                       struct error *error);

/* Changes no result, but makes each listing quicker. */
void timeline_bins_join(struct timeline_bins *bins);

/* Replaces the list by each pair of column and key once, in the order of the columns. Unless
 * `joined` is NULL, it gives for each key the one that takes its place, or 0 to leave it out. */
void timeline_bins_list(struct timeline_bins *bins, const uint32_t *joined, struct bin_list *list);

void timeline_bins_free(struct timeline_bins *bins);

#endif
