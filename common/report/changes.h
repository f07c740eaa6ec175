/* The report of hpc-diff, as text, CSV or JSON according to the printer. It borrows all that it is
 * given. */
#ifndef REPORT_CHANGES_H
#define REPORT_CHANGES_H

#include "analysis/comparison.h"
#include "report/printer.h"

void report_changes(struct printer *printer, const struct comparison *comparison,
                    const struct comparison_request *request, const char *const labels[SIDES]);

#endif
