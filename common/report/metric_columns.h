/* The columns that put several metrics side by side in a table of a result's rows. A zeroed struct
 * is ready. It owns the figures and titles, so it must outlive the table. */
#ifndef REPORT_METRIC_COLUMNS_H
#define REPORT_METRIC_COLUMNS_H

#include "analysis/query.h"
#include "report/table.h"

struct metric_columns {
    ARRAY(double) totals; /* by position in the costs' metrics */
    ARRAY(void *) memory;
};

/* Each metric's cost of the kind that orders the rows, and its percentage. */
void metric_columns_add_text(struct metric_columns *columns, struct table *table,
                             struct metric_costs *costs, const struct query *query,
                             const struct result *result);

/* "inclusive:NAME" and "exclusive:NAME" for each metric. */
void metric_columns_add_data(struct metric_columns *columns, struct table *table,
                             struct metric_costs *costs, const struct result *result);

void metric_columns_free(struct metric_columns *columns);

#endif
