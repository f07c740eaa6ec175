/* Reads the trace of a run's thread part by part, so that memory does not grow with its length. A
 * zeroed reader is ready, and serves any number of threads; it owns its parts. Readers share
 * nothing, so each worker thread may have one. */
#ifndef ANALYSIS_THREAD_TRACE_H
#define ANALYSIS_THREAD_TRACE_H

#include "analysis/run.h"
#include "format/hpctrace/hpctrace.h"

/* How far a thread's trace has been read. Zeroed but for `thread`, it is at the start. */
struct trace_position {
    const struct run_thread *thread;
    uint64_t records;
    uint64_t time; /* of the last of them */
    bool is_at_end;
    /* A part began before the one before it ended. Only a reading of the whole trace at once can
     * put such records in order. */
    bool is_disordered;
};

struct trace_reader {
    struct trace trace; /* its records are the result */
    struct profile profile;
};

/* Reads the next `most` records, or all if that is 0. In place of each one's context stands
 * keys[context]; a record whose id the profile does not know has TRACE_UNKNOWN.
 *
 * Where a sample comes late, hpcrun traces the gap as idle time. A wall-clock profile charges that
 * time to the late sample, and so does this, for the two to agree. */
bool trace_reader_next(struct trace_reader *reader, const struct run *run, const uint32_t *keys,
                       struct trace_position *position, size_t most, struct error *error);

void trace_reader_free(struct trace_reader *reader);

/* What a thread does while its trace names this context. trace.db has the root for idle time. */
static inline unsigned traced_activity(const struct run *run, uint32_t context) {
    return context == CCT_ROOT ? ACTIVITY_WAITING : activity_of(&run->activities, context);
}

/* Fails, with the remedy, if no thread has a trace. `what` needs them. */
bool run_require_traces(const struct run *run, const char *what, struct error *error);

#endif
