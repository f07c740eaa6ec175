/* The parts that the reports of hpc-report are made of. They borrow all that they are given. */
#ifndef REPORT_SECTIONS_H
#define REPORT_SECTIONS_H

#include "analysis/query.h"
#include "analysis/run_totals.h"
#include "report/table.h"

/* The columns that answer a query: for text, or for CSV and JSON. */
struct table section_text_table(const struct metric_costs *costs, const struct query *query,
                                const struct result *result);
struct table section_data_table(const struct metric_costs *costs, const struct query *query,
                                const struct result *result);

/* The columns that say whose a row is, if the query splits its rows by rank or thread. */
void section_add_set_columns(struct table *table, const struct query *query,
                             const struct result *result);

/* Appends "2.500 s of CPUTIME in 8 threads on 4 ranks". */
void section_add_total(struct buffer *line, const struct printer *printer,
                       const struct metric *metric, const struct run_totals *totals);

/* Sets the printer's scale, prints the total and what the preparation did, and returns the lines
 * taken. */
size_t section_print_heading(struct printer *printer, struct metric_costs *costs);

/* Prints result as CSV, or as JSON with the run's totals. */
void section_print_data(struct printer *printer, struct metric_costs *costs,
                        const struct query *query, const struct result *result);

/* Opens and closes the object of a JSON report. */
void section_begin_json(struct json_writer *json, struct printer *printer,
                        struct metric_costs *costs);
void section_end_json(struct json_writer *json);

/* Says how many rows -n left out, if any. */
void section_print_left_out(struct printer *printer, size_t count);

#endif
