/* What a thread's time in a context means for the other threads: whether it holds them up, or waits
 * for them, and in which way. The blame and the findings go by this. */
#ifndef ANALYSIS_TIME_KINDS_H
#define ANALYSIS_TIME_KINDS_H

#include "analysis/run.h"

enum time_kind {
    /* Others may be waiting for a thread that does one of these. */
    TIME_WORK,
    TIME_IO,
    TIME_MEMORY,
    TIME_SLEEP,

    TIME_COLLECTIVE, /* it waits for all ranks */
    TIME_START_UP,   /* likewise, in MPI_Init or MPI_Finalize */
    TIME_MESSAGE,    /* for some rank; also any communication of an unknown kind */
    TIME_BARRIER,    /* for all threads of its process; also OpenMP's overhead */
    TIME_LOCK,       /* for one of them */
    TIME_EVENT,      /* for a condition, a semaphore or a descriptor */
    TIME_CHILD,      /* for a thread or a process to end, which is no loss */
    TIME_ABSENT,     /* it is off the CPU, and no sample says why */
    TIME_KINDS,
};

static inline bool time_holds_up(enum time_kind kind) {
    return kind <= TIME_SLEEP;
}

static inline bool time_is_mpi(enum time_kind kind) {
    return kind >= TIME_COLLECTIVE && kind <= TIME_MESSAGE;
}

struct context_time {
    uint32_t entrance; /* the frame at which its activity begins; 0 for computation */
    uint8_t kind;
    bool is_cut;   /* its call path does not reach the thread's start */
    bool is_brief; /* it is in an MPI call whose counted calls are too short to be waiting */
};

/* The frame of own code that answers for a context, or without one the context's own frame. */
static inline uint32_t run_owner_frame(const struct run *run, uint32_t context) {
    uint32_t frame = own_code_frame(&run->own, context);
    return frame ? frame : own_code_at(&run->own, context).frame;
}

/* By context. The caller frees the list. */
struct context_time *time_kinds_list(const struct run *run);

/* The seconds that a sample of a time stands for, or 0 if the run does not say. */
static inline double run_sampling_period(const struct run *run, uint32_t metric) {
    double seconds = run->totals.items[metric] * metric_seconds(run_metric(run, metric));
    return run->samples.items[metric] ? seconds / (double)run->samples.items[metric] : 0;
}

#endif
