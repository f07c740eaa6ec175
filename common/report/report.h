/* The reports of hpc-report, as text, CSV or JSON according to the printer. They borrow all that
 * they are given. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "analysis/query.h"
#include "report/printer.h"

/* One table. Nothing is printed before the query is known to have an answer. */
bool report_query(struct printer *printer, struct metric_costs *costs, const struct query *query,
                  struct error *error);

/* The top functions, loops and variables and the hot path: `most` rows of each, or as many as fit
 * on the screen if that is NULL. */
bool report_overview(struct printer *printer, struct metric_costs *costs, const unsigned *most,
                     struct error *error);

/* A source file with the cost of each line. `most`, unless 0, keeps only the costliest lines and
 * their neighbours. */
bool report_source(struct printer *printer, struct metric_costs *costs, const char *file,
                   size_t most, struct error *error);

#endif
