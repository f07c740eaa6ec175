/* The counters of variables, such as TAU's aggregates and user events. Each is a metric of its own,
 * so each pair of variable and metric is a row. */
#ifndef ANALYSIS_COUNTERS_H
#define ANALYSIS_COUNTERS_H

#include "analysis/findings.h"

/* Lists the findings from `sums`, which is keyed by the rows of their view. */
void counters_list(struct findings *findings, const struct inquiry *inquiry,
                   const struct question *question, const struct accumulator_table *sums);

#endif
