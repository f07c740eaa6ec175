/* The parts that the reports of hpc-report are made of. They borrow all that they are given. */
#ifndef REPORT_SECTIONS_H
#define REPORT_SECTIONS_H

#include "analysis/query_table.h"
#include "analysis/run_totals.h"
#include "report/table.h"

/* Appends "2.500 s of CPUTIME in 8 threads on 4 ranks". */
void section_add_total(struct buffer *line, const struct printer *printer,
                       const struct metric *metric, const struct run_totals *totals);

/* Sets the printer's scale, prints the total and what the preparation did, and returns the lines
 * taken. */
size_t section_print_heading(struct printer *printer, struct metric_costs *costs);

/* Opens and closes the object of a JSON report. */
void section_begin_json(struct json_writer *json, struct printer *printer,
                        struct metric_costs *costs);
void section_end_json(struct json_writer *json);

/* Says how many rows -n left out, if any. */
void section_print_left_out(struct printer *printer, size_t count);

#endif
