/* Adds up, column by column, the time that the threads of one lane spend under each key; private to
 * the timeline. A zeroed struct is ready, and is reused from lane to lane. It owns its parts. */
#ifndef ANALYSIS_TIMELINE_BINS_H
#define ANALYSIS_TIMELINE_BINS_H

#include "analysis/thread_trace.h"
#include "analysis/timeline.h"

struct bin_request {
    const struct run *run;
    const uint32_t *keys; /* by context; time under the key 0 is not counted */
    size_t key_count;
    uint64_t from, to; /* nanoseconds since the origin of the lane's run */
    size_t columns;
    bool is_quiet;
};

struct bin {
    uint32_t column, key;
    uint64_t nanoseconds;
};

struct timeline_bins {
    ARRAY(struct bin) list; /* the result: each pair of column and key once */
    struct time_span span;  /* of all records */

    struct thread_reader reader;
    struct id_map positions; /* in the list, from 1 */
    ARRAY(uint64_t) sums;    /* by key, in the column at hand */
    ARRAY(uint32_t) touched; /* the keys that have such a sum */
};

bool timeline_bins_fill(struct timeline_bins *bins, const struct timeline *timeline, size_t lane,
                        const struct bin_request *request, struct error *error);
void timeline_bins_free(struct timeline_bins *bins);

/* Whether a thread's trace is shown in the lane that has its set. */
static inline bool timeline_shows(const struct timeline *timeline,
                                  const struct run_thread *thread) {
    return trace_exists(&thread->trace) &&
           !(thread->role == THREAD_GPU_STREAM && timeline->sets.are_ranks);
}

#endif
