/* Which metric a person means. Nothing here owns memory. */
#ifndef METRIC_CHOICE_H
#define METRIC_CHOICE_H

#include "metric/metric.h"

/* Whether `name` can mean this metric: letter case and the unit may be left out. */
bool metric_answers_to(const struct metric *metric, const char *name);

/* Finds the metric that `name` means; the error lists the known ones. A `name` of NULL gives the
 * default: the first time, or else the first cost, preferring those that are shown and, if `totals`
 * (by metric) is not NULL, not zero. Only a name can give a formula, and nothing gives a metric
 * that does not add up. Metrics can appear late in a stream, so the choice is final only at its
 * end. */
bool metrics_choose(const struct metrics *metrics, const char *name, const double *totals,
                    uint32_t *id, struct error *error);

#endif
