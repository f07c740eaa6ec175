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

/* The first of the names that the run has. `label` is for the message. */
bool match_any_metric(const struct run *run, const char *label, const struct string_list *names,
                      uint32_t *id, struct error *error);

/* Fails if one is a time and the other is not. */
bool check_metrics_compare(const struct metric *a, const struct metric *b, struct error *error);

#endif
