/* The parts that the reports of hpc-report are made of. They borrow all that they are given. */
#ifndef REPORT_SECTIONS_H
#define REPORT_SECTIONS_H

#include "analysis/census.h"
#include "analysis/findings.h"
#include "report/table.h"

/* The columns that answer a question: for text, or for CSV and JSON. */
struct table section_text_table(const struct inquiry *inquiry, const struct question *question,
                                const struct findings *findings);
struct table section_data_table(const struct inquiry *inquiry, const struct question *question,
                                const struct findings *findings);

/* Appends "2.500 s of CPUTIME in 8 threads on 4 ranks". */
void section_add_total(struct buffer *line, const struct printer *printer,
                       const struct metric *metric, const struct census *census);

/* Sets the printer's scale, prints the total and any idle threads, and returns the lines taken. */
size_t section_print_heading(struct printer *printer, struct inquiry *inquiry);

/* Prints findings as CSV, or as JSON with the run's totals. */
void section_print_data(struct printer *printer, struct inquiry *inquiry,
                        const struct question *question, const struct findings *findings);

/* Opens and closes the object of a JSON report. */
void section_begin_json(struct json_writer *json, struct printer *printer, struct inquiry *inquiry);
void section_end_json(struct json_writer *json);

/* Says how many rows -n left out, if any. */
void section_print_left_out(struct printer *printer, size_t count);

#endif
