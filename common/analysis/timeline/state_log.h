/* The changes of state in the traces of a run's threads. Each trace is read once and in order, in
 * any order of threads, and its changes wait in a spool. The log borrows the run, and owns the
 * rest. */
#ifndef ANALYSIS_TIMELINE_STATE_LOG_H
#define ANALYSIS_TIMELINE_STATE_LOG_H

#include "analysis/timeline/thread_trace.h"

#include <pthread.h>

/* Here a record has a state in place of its context. State 0 is none: before and after a trace, and
 * where a record's id is unknown. */
struct log_request {
    const struct run *run;
    uint32_t *states; /* by context; the log takes them over */
    /* May change the states of a thread that was sampled every `period` nanoseconds. It gets the
     * records at which the state changes, and the last one. */
    void (*revise_samples)(struct trace_record *records, size_t count, double period);
    bool keeps_gaps; /* as in struct thread_reader */
};

struct thread_log {
    ARRAY(struct spooled_values) parts; /* of records */
    uint32_t state;                     /* the latest */
    bool is_whole;
};

struct state_log {
    struct log_request request;
    struct thread_log *threads; /* by their position in the run */
    struct spool spool;
    pthread_mutex_t lock;
};

struct state_log *state_log_create(const struct log_request *request);
void state_log_destroy(struct state_log *log); /* or NULL */

/* For one who reads the traces anyway. */
part_listener state_log_add;

/* Reads the traces of those of the threads that are not in the log yet. */
bool state_log_complete(struct state_log *log, const struct run_thread *const *threads,
                        size_t count, unsigned jobs, struct error *error);

static inline struct thread_log *state_log_thread(const struct state_log *log,
                                                  const struct run_thread *thread) {
    return &log->threads[thread - log->request.run->threads.items];
}

#endif
