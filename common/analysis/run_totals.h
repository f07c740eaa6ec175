/* A run at a glance: the leading metric's total, and the threads and ranks that measure it. */
#ifndef ANALYSIS_RUN_TOTALS_H
#define ANALYSIS_RUN_TOTALS_H

#include "analysis/metric_costs.h"

struct run_totals {
    double total;         /* NaN if a formula has none */
    size_t threads;       /* 0 if sums do not say */
    size_t other_threads; /* that measure other metrics, but not this one */
    size_t ranks, runs;   /* 0 if sums hide them; ranks count in every run */
    size_t missing_ranks; /* below the greatest of their run, if that has several */
    uint32_t first_missing;
    bool has_no_ranks;     /* so those are only processes */
    size_t helper_threads; /* among `threads` only if the run is as measured */
    double helper_percent; /* of all that was measured; NaN for a formula */
    const char *program;   /* "" if there are several */
};

struct run_totals run_totals_of(struct metric_costs *costs);

/* Whether to offer a metric to the user: it is visible, adds up, and is a formula or has a cost. */
bool run_metric_is_worth_showing(const struct run *run, uint32_t id);

/* How many ranks and threads a run was given to do its work. Both are 0 if the run has only sums.
 */
struct run_size {
    size_t ranks;
    size_t threads; /* of all ranks together */
};

/* Counts neither helpers, nor threads and child processes that do next to nothing, nor a main
 * thread that only waits while the others work. `timer` is the threads' time, or NO_METRIC. */
struct run_size run_size_of(const struct metric_costs *costs, uint32_t timer);

#endif
