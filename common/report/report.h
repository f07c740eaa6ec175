/* The reports of hpc-report, as text, CSV or JSON according to the printer. They borrow all that
 * they are given. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "analysis/overview.h"
#include "base/json_writer.h"
#include "report/printer.h"

/* One table. Nothing is printed before the query is known to have an answer. */
bool report_query(struct printer *printer, struct metric_costs *costs, const struct query *query,
                  struct error *error);

/* The first screen (analysis/overview.h): `most` rows of each table, or as many as fit on the
 * screen if that is NULL. `jobs` is as in struct overview_request. */
bool report_overview(struct printer *printer, struct metric_costs *costs, const unsigned *most,
                     unsigned jobs, struct error *error);

/* Prints a text that may be wider than the screen, and empties it. */
typedef void long_line_printer(struct printer *printer, struct buffer *text, enum style style);

/* Its parts, for a caller with a layout of its own. A table is a blank line, the titles and
 * shown[section] rows; the section loses its other rows. */
void report_overview_heading(struct printer *printer, struct overview *overview,
                             struct metric_costs *costs, long_line_printer *print_long);
void report_overview_table(struct printer *printer, struct overview *overview, enum section section,
                           const size_t shown[SECTIONS]);

/* Elapsed time and the efficiencies. */
void report_efficiency(struct printer *printer, struct metric_costs *costs);
void json_put_efficiency(struct json_writer *json, const struct efficiency *efficiency);

/* A source file with the cost of each line. `most`, unless 0, keeps only the costliest lines and
 * their neighbours. */
bool report_source(struct printer *printer, struct metric_costs *costs, const char *file,
                   size_t most, struct error *error);

#endif
