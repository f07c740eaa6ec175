/* The ranks of a run, or its threads one by one: the sets of threads that figures are compared
 * across. They borrow the run and own their arrays. */
#ifndef ANALYSIS_THREAD_SETS_H
#define ANALYSIS_THREAD_SETS_H

#include "analysis/run.h"

struct thread_set {
    size_t first, count; /* in `threads` */
    /* The identity that they share: without MPI, all processes are rank 0. */
    struct run_thread common;
    uint32_t run_number; /* from 1, in the order of the runs' names */
    bool is_device;      /* the streams of one GPU */
};

struct thread_sets {
    ARRAY(struct thread_set) list; /* by run, rank and thread */
    ARRAY(const struct run_thread *) threads;
    bool are_ranks, has_no_ranks; /* the latter as in struct run */
    uint32_t run_count;
};

/* In the order of hpc-report --across. */
enum across {
    ACROSS_RANKS,
    ACROSS_THREADS,
    ACROSS_RANKS_IF_MANY, /* and otherwise threads */
};

/* Lists those that measure a metric for which `wanted`, indexed by metric, is true; or all, if that
 * is NULL. A sum of threads is in no set: see run->has_sums. */
void thread_sets_list(struct thread_sets *sets, const struct run *run, const bool *wanted,
                      enum across across);
void thread_sets_free(struct thread_sets *sets);

/* The position in `threads` after the last that is of the same run as the one at `first`. */
size_t thread_sets_end_of_run(const struct thread_sets *sets, size_t first);

/* Takes the GPU streams out of their sets, and gives each device one, after those of its run. */
void thread_sets_part_devices(struct thread_sets *sets);

static inline const char *thread_sets_noun(const struct thread_sets *sets) {
    return sets->are_ranks ? rank_noun(sets->has_no_ranks) : "thread";
}

/* "rank 3", "rank 3 thread 1", "rank 3 GPU 0", or with several runs "run 2 rank 3". The caller
 * frees it. */
char *thread_set_name(const struct thread_sets *sets, size_t set);

/* Whether each set's cost can be told. A rank's can where only its own threads were summed. */
static inline bool thread_sets_are_known(const struct run *run, enum across across) {
    return across == ACROSS_THREADS ? !run->has_sums : !run->has_sums_of_ranks;
}

#endif
