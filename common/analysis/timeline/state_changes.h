/* Merges the traces of many threads into one sequence of changes, by rising time, which it gives in
 * batches. Memory follows the number of threads, not the length of their traces. It borrows the
 * run, owns the rest, and must not move. */
#ifndef ANALYSIS_TIMELINE_STATE_CHANGES_H
#define ANALYSIS_TIMELINE_STATE_CHANGES_H

#include "analysis/timeline/thread_trace.h"
#include "base/workers.h"

/* From this time on, the thread is in this state. State 0 is none: before and after its trace, and
 * where a record's id is unknown. */
struct state_change {
    uint64_t time;
    uint32_t thread; /* its position in the request */
    uint32_t state;
};

struct change_list {
    struct state_change *items;
    size_t count, capacity;
};

struct changes_request {
    const struct run *run;
    const struct run_thread *const *threads;
    size_t thread_count;
    const uint32_t *states; /* by context */
    /* May change the states of consecutive records of a thread that was sampled, every
     * `period` nanoseconds. */
    void (*revise_samples)(struct trace_record *records, size_t count, double period);
    unsigned jobs;
    bool keeps_gaps; /* as in struct thread_reader */
};

struct thread_changes;

struct state_changes {
    struct task task; /* makes the next batch while the caller works through this one */
    struct change_list batch;
    bool is_at_end; /* this batch is the last */

    struct changes_request request;
    struct workers *workers, *ahead;
    struct thread_changes *threads;
    ARRAY(uint32_t) due; /* the threads of which more is to be read */
    struct change_list next, spare;
    bool has_begun, is_next_made, is_next_last;
    struct error error; /* if it is not made */
};

void state_changes_init(struct state_changes *changes, const struct changes_request *request);
bool state_changes_next(struct state_changes *changes, struct error *error);
void state_changes_free(struct state_changes *changes);

#endif
