/* The counters of variables, such as TAU's aggregates and user events. Each is a metric of its own,
 * so each pair of variable and metric is a row. */
#ifndef ANALYSIS_COUNTERS_H
#define ANALYSIS_COUNTERS_H

#include "analysis/query.h"

/* Lists the rows of a result that has its view and its sums. */
void counters_list(struct result *result, const struct run *run, const struct query *query);

#endif
