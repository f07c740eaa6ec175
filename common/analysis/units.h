/* The ranks, or the threads, of a run: the units that figures are compared across. They borrow the
 * run and own their arrays. */
#ifndef ANALYSIS_UNITS_H
#define ANALYSIS_UNITS_H

#include "analysis/run.h"

struct unit {
    size_t first, count; /* in `threads` */
    /* The identity that they share: without MPI, all processes are rank 0. */
    struct run_thread common;
};

struct units {
    ARRAY(struct unit) list; /* in the order of their numbers */
    ARRAY(const struct run_thread *) threads;
};

/* In the order of hpc-report --across. */
enum across {
    ACROSS_RANKS,
    ACROSS_THREADS,
    ACROSS_RANKS_IF_MANY, /* and otherwise threads */
};

/* Lists those that measure a metric for which `wanted` is true. Returns whether they are ranks. */
bool units_list(struct units *units, const struct run *run, const bool *wanted, enum across across);
void units_free(struct units *units);

/* Replaces the profile's values by those of a unit's threads. The run must have kept them. */
bool units_read(const struct units *units, size_t unit, const struct run *run, const bool *wanted,
                struct profile *profile, struct error *error);

#endif
