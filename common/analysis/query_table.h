/* The columns that answer a query, and their titles: one set of words for the report, the browser
 * and the page. A table borrows the result. */
#ifndef ANALYSIS_QUERY_TABLE_H
#define ANALYSIS_QUERY_TABLE_H

#include "analysis/query.h"
#include "analysis/table.h"

/* For people, and for CSV and JSON. Costs of several metrics give columns for each. */
struct table query_text_table(struct metric_costs *costs, const struct query *query,
                              const struct result *result);
struct table query_data_table(struct metric_costs *costs, const struct query *query,
                              const struct result *result);

/* Only `label` and `label_title` are set. */
struct table view_labels(enum view_kind kind);

#endif
