/* Reads the traces of a run's threads, with a caller's keys in place of the contexts. */
#ifndef ANALYSIS_TIMELINE_THREAD_TRACE_H
#define ANALYSIS_TIMELINE_THREAD_TRACE_H

#include "analysis/run.h"
#include "format/trace_cursor.h"

enum {
    TRACE_PART_RECORDS = 32768 /* to be read at once; they stay in the cache */
};

/* What a record that names a context stands for. */
struct traced_context {
    uint32_t frame : 30; /* as cct_frame() */
    bool is_gap : 1, is_counted_call : 1;
};

/* Fills the run's `traced`, once it has been read. */
void run_list_traced_contexts(struct run *run);

/* How far a thread's trace has been read. Zeroed but for `thread`, it is at the start. */
struct thread_cursor {
    const struct run_thread *thread;
    uint64_t position;
    uint64_t time; /* of the last record so far */
    bool is_at_end;

    /* Nanoseconds, by which the trace is made to agree with the profile. */
    uint64_t unmeasured;   /* wall-clock time that the trace has beyond it, and is yet to come */
    uint64_t sample_worth; /* the CPU time of one sample; 0 if the trace agrees as it is */
    int64_t credit;        /* CPU time of the samples so far that is not yet in the trace */
};

/* The caller sets the first four fields and zeroes the rest, which the reader owns. It serves any
 * number of threads. Readers share nothing, so each worker may have one. */
struct thread_reader {
    const struct run *run; /* that keeps traces */
    const uint32_t *keys;  /* by context, or NULL for the contexts themselves */
    bool is_quiet;         /* no warnings, as for a second reading */
    /* Unless this is set, hpcrun's traces are made to agree with their profiles. Where a sample
     * comes late, hpcrun traces a gap, and a wall-clock profile mostly charges that to the late
     * sample. A sample of CPU time is traced as one period, though the kernel's timers often take
     * several.
     */
    bool keeps_gaps;

    struct trace_reader trace; /* its part is the result */
    struct profile links;
    bool marks_gaps, is_filtered, has_clock;
    uint32_t idle_key;
    ARRAY(struct trace_record) retimed;
};

/* As trace_next(). The links of an OpenMP worker lead below the costliest entrance of their region.
 */
bool thread_trace_next(struct thread_reader *reader, struct thread_cursor *cursor, size_t most,
                       struct error *error);

/* Gets each part that another has read, with contexts, and may overwrite it. Calls for different
 * threads come side by side. */
typedef bool part_listener(void *argument, const struct thread_cursor *cursor,
                           struct trace_part *part, struct error *error);

struct trace_listener {
    part_listener *take; /* or NULL */
    void *argument;
};

void thread_reader_free(struct thread_reader *reader);

/* When the thread began and ended: as its profile states, or else as its trace shows. */
struct time_span thread_span(const struct run_thread *thread);

/* What a thread does while its trace names this context. trace.db has the root for idle time. */
static inline unsigned traced_activity(const struct run *run, uint32_t context) {
    return context == CCT_ROOT ? ACTIVITY_WAITING : activity_of(&run->activities, context);
}

/* The share of their traces' spans for which the threads ran, if only CPU time was measured; or 1.
 */
double run_share_on_cpu(const struct run *run);

bool run_has_traces(const struct run *run);

/* Fails, with the remedy, if no thread has a trace. `what` needs them. */
bool run_require_traces(const struct run *run, const char *what, struct error *error);

#endif
