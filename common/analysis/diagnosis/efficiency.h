/* Elapsed time, and the efficiencies as the POP centre of excellence defines them. Useful time is a
 * working thread's time outside MPI, OpenMP and waiting. With several runs, each figure is the mean
 * of theirs. A figure that cannot be known is NaN. The struct borrows from the run. */
#ifndef ANALYSIS_DIAGNOSIS_EFFICIENCY_H
#define ANALYSIS_DIAGNOSIS_EFFICIENCY_H

#include "analysis/metric_costs.h"

struct efficiency {
    uint32_t metric; /* the time that the figures come from, or NO_METRIC */
    size_t threads;  /* the working ones that measure it, in all runs */

    /* In seconds. Elapsed time is the longest thread's wall-clock time, or else what the traces
     * span. */
    double elapsed, mean_useful, greatest_useful;
    double longest; /* the greatest total of a thread, which in CPU time can be far less */
    bool is_elapsed_from_traces;

    /* In percent. */
    double load_balance;  /* mean over greatest useful time */
    double communication; /* greatest useful time over elapsed time */
    double parallel;      /* their product */

    /* False for one thread, and for the processes of several programs outside MPI, as in a build:
     * the percentages then say nothing. */
    bool is_parallel;
    const struct run_thread *busiest; /* the one with most useful time, or NULL */
};

/* Uses a wall-clock metric if the run has one, or else a CPU time. `preferred`, which may be
 * NO_METRIC, decides between equals. Any run will do: none of its values need to be kept. */
struct efficiency efficiency_of(const struct run *run, uint32_t preferred);

double thread_time_total(const struct thread_time *time);
double thread_time_useful(const struct thread_time *time);

/* It is no helper, GPU stream or sum, nor part of a launcher such as mpirun, which perf records. */
bool thread_is_working(const struct run_thread *thread);

#endif
