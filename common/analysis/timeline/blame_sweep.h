/* Who is waited for, by one sweep through the traces of a run; hpc-methods(7) gives the rules. All
 * figures are seconds, summed over the waiting threads. A sweep owns its arrays. */
#ifndef ANALYSIS_TIMELINE_BLAME_SWEEP_H
#define ANALYSIS_TIMELINE_BLAME_SWEEP_H

#include "analysis/time_kinds.h"
#include "analysis/timeline/state_log.h"
#include "base/workers.h"

enum blame_kind {
    BLAME_MPI,
    BLAME_BARRIER,
    BLAME_LOCK,
    BLAME_SHARED, /* among candidates that do different things, of which any may be innocent */
    BLAME_KINDS,
};

/* Finds who has most of a sum without a tally for each (Boyer and Moore's vote). If the margin is
 * half of the sum, the leader has at least three quarters. */
struct vote {
    uint32_t leader;
    double margin;
};

static inline void vote_add(struct vote *vote, uint32_t voter, double weight) {
    vote->margin += voter == vote->leader ? weight : -weight;
    if (vote->margin < 0)
        *vote = (struct vote){voter, -vote->margin};
}

struct context_blame {
    double of[BLAME_KINDS]; /* for which threads in this context were waited for */
    struct vote rank;       /* who that was, for BLAME_MPI */
    double during_barriers; /* BLAME_BARRIER, before it was moved to what made them late */
};

struct sweep_request {
    const struct run *run; /* that keeps traces */
    const struct context_time *kinds;
    const bool *counted;   /* by context: whose waiting counts; NULL for all */
    bool keeps_threads;    /* fills `by_thread` */
    double from, to;       /* seconds from a run's first record; `to` may be infinite */
    unsigned jobs;         /* 0 for one for each CPU */
    struct state_log *log; /* from sweep_log_make(), which the sweep destroys; or NULL */
};

/* What a thread was waited for. A value's `metric` is an enum blame_kind. */
struct thread_blame {
    struct value *items;
    size_t count, capacity;
};

/* The tasks that are making a run's sweep, if any. The first submits the second. */
struct sweep_ahead {
    struct workers *workers;
    struct task *tasks[2];
};

struct blame_sweep {
    struct sweep_request request; /* its arrays are borrowed only while the sweep is made */
    struct context_blame *contexts;
    size_t context_count;
    bool is_whole;   /* it is of all waiting, at all times */
    bool is_charged; /* the run's metrics of blame hold it */
    /* OpenMP threads whose process is in MPI wait for what it waits for. This is their part of
     * BLAME_MPI, and the other that of the threads which are in MPI themselves. */
    double relayed, direct;
    bool is_exact;     /* BLAME_MPI is that of exact_blame.h */
    double for_nobody; /* while no thread works */
    double too_brief;  /* for the samples to tell what the others did meanwhile */
    double
        all_in_mpi; /* the part of the first that is in MPI, with every other process there too */
    struct thread_blame *by_thread; /* by position in the run */
    size_t thread_count;
};

static inline bool thread_can_be_blamed(const struct run_thread *thread) {
    return trace_exists(&thread->trace) && thread->role != THREAD_GPU_STREAM &&
           thread->role != THREAD_LAUNCHER;
}

/* For one who reads the traces anyway: an empty log for the request, or NULL if that needs no
 * traces. */
struct state_log *sweep_log_make(const struct sweep_request *request);

/* Leaves the result in the run's `sweep`, where one of all waiting serves again. Each run of a
 * stream waits only for itself. Exact blame needs no traces. */
bool run_sweep(struct sweep_request request, struct error *error);

/* The two halves of run_sweep(), for a sweep that is made ahead: its maker does not wait. */
void run_wait_for_sweep(const struct run *run);
bool run_sweep_now(struct sweep_request request, struct error *error);

/* The share of BLAME_MPI for which ranks wait, as against their idle OpenMP threads. */
static inline double sweep_share_of_ranks(const struct blame_sweep *sweep) {
    return sweep->relayed > 0 ? sweep->direct / (sweep->direct + sweep->relayed) : 1;
}

void blame_sweep_free(struct blame_sweep *sweep);

#endif
