/* What is the same in two runs: metrics whatever their unit, and functions whatever the build. */
#ifndef ANALYSIS_MATCHING_H
#define ANALYSIS_MATCHING_H

#include "analysis/metric_costs.h"

enum side {
    SIDE_A,
    SIDE_B,
    SIDES,
};

/* Chooses a metric of each run. `names` holds none, one for both, or one for each. `labels` name
 * the runs in errors. */
bool match_metrics(const struct run runs[SIDES], const char *const labels[SIDES],
                   const struct string_list *names, uint32_t metrics[SIDES], struct error *error);

/* Gives the run's functions names that survive a rebuild, kept in `names`, and joins those that
 * then agree. With `hides_measurement`, the measuring libraries' functions are frames no more. */
void match_functions(struct run *run, struct names *names, bool hides_measurement);

#endif
