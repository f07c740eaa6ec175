/* The report of hpc-scaling, as text, CSV or JSON according to the printer. It borrows all that it
 * is given. */
#ifndef REPORT_SCALING_TABLE_H
#define REPORT_SCALING_TABLE_H

#include "analysis/compare/scaling.h"
#include "report/printer.h"

#define ELAPSED_TIME_ADVICE "no elapsed time; use hpcrun -e REALTIME, or trace with -t"

/* CSV holds one table: that of the sizes, or else that of the functions. */
void report_study(struct printer *printer, const struct study *study, bool is_csv_of_functions);

#endif
