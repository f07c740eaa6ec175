/* Finds the same metric in several runs, whatever its unit. */
#ifndef ANALYSIS_COMPARE_METRIC_MATCH_H
#define ANALYSIS_COMPARE_METRIC_MATCH_H

#include "analysis/metric_costs.h"

enum side {
    SIDE_A,
    SIDE_B,
    SIDES,
};

/* Chooses a metric of each run. `names` holds none, one for both, or one for each. `labels` name
 * the runs in errors. */
bool match_metrics(const struct run *const runs[SIDES], const char *const labels[SIDES],
                   const struct string_list *names, uint32_t metrics[SIDES], struct error *error);

/* Finds the run's metric that is like one of another run. */
bool match_metric(const struct run *run, const struct metric *wanted, uint32_t *id);

#endif
