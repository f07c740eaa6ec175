/* How many ranks and threads a run was given to do its work. */
#ifndef ANALYSIS_RUN_SIZE_H
#define ANALYSIS_RUN_SIZE_H

#include "analysis/metric_costs.h"

/* Both are 0 if the run has only sums. */
struct run_size {
    size_t ranks;
    size_t threads; /* of all ranks together */
};

/* Counts neither helpers, nor threads and child processes that do next to nothing, nor a main
 * thread that only waits while the others work. `timer` is the threads' time, or NO_METRIC. */
struct run_size run_size_of(const struct metric_costs *costs, uint32_t timer);

#endif
