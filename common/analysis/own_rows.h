/* Rows of own code, which have the cost of the libraries that they call: see `is_own_code` in
 * analysis/view.h. This tells whether such rows are worth showing, and which library call takes
 * most of each. */
#ifndef ANALYSIS_OWN_ROWS_H
#define ANALYSIS_OWN_ROWS_H

#include "analysis/query.h"
#include "analysis/table.h"

/* Whether a part of the leading metric that is worth a mention lies in libraries that own code
 * calls. */
bool own_code_calls_libraries(const struct metric_costs *costs);

/* Sets `library_call` and `library_percent` in the places of a result, if it is a flat table of own
 * code. A function that spends most of its cost in one call gets the line that makes it. */
void own_rows_name_calls(struct result *result, const struct query *query,
                         const struct metric_costs *costs);

/* Adds those two fields to the result's table for CSV and JSON. */
void own_rows_add_columns(struct table *table, const struct query *query,
                          const struct metric_costs *costs);

#endif
