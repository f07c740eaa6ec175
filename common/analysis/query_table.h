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

/* Append columns of a result's inclusive or exclusive costs: those of the costs' metrics from the
 * one at position `first`, for people; and the ratios of hardware counters. */
void query_add_metrics(struct table *table, struct metric_costs *costs, const struct result *result,
                       enum summary_part part, size_t first);
void query_add_ratios(struct table *table, struct metric_costs *costs, const struct result *result,
                      enum summary_part part, bool is_for_data);

/* Only `label` and `label_title` are set. */
struct table view_labels(enum view_kind kind);

#endif
