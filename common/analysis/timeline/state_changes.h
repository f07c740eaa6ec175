/* Merges the logs of many threads into one sequence of changes, by rising time, which it gives in
 * batches. It borrows the log, owns the rest, and must not move. */
#ifndef ANALYSIS_TIMELINE_STATE_CHANGES_H
#define ANALYSIS_TIMELINE_STATE_CHANGES_H

#include "analysis/timeline/state_log.h"
#include "base/workers.h"

/* From this time on, the thread is in this state. */
struct state_change {
    uint64_t time;
    uint32_t thread; /* its position in the list */
    uint32_t state;
};

struct change_list {
    struct state_change *items;
    size_t count, capacity;
};

struct thread_changes;

struct state_changes {
    struct task task; /* makes the next batch while the caller works through this one */
    struct change_list batch;
    bool is_at_end; /* this batch is the last */

    const struct state_log *log;
    struct workers *ahead;
    struct thread_changes *threads;
    size_t thread_count;
    size_t share;                 /* the most changes of one thread in a batch */
    struct trace_record *windows; /* of all threads */
    struct change_list next, spare;
    bool has_begun, is_next_made, is_next_last;
    struct error error; /* if it is not made */
};

/* Completes the log first. Free the changes also after a failure. */
bool state_changes_init(struct state_changes *changes, struct state_log *log,
                        const struct run_thread *const *threads, size_t count, unsigned jobs,
                        struct error *error);
bool state_changes_next(struct state_changes *changes, struct error *error);
void state_changes_free(struct state_changes *changes);

#endif
