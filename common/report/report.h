/* Draws answers, as text, CSV or JSON according to the printer. They borrow all that
 * they are given. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "analysis/answer.h"
#include "base/json_writer.h"
#include "report/printer.h"

/* Any answer. That frees its tables. */
bool report_answer(struct printer *printer, struct answer *answer, struct error *error);

/* The forms that are no plain tables. Without -n, the overview has the rows that fit on a screen.
 */
void report_overview(struct printer *printer, struct answer *answer);
void report_efficiency(struct printer *printer, struct answer *answer);
void report_source(struct printer *printer, struct answer *answer);
void report_assembly(struct printer *printer, struct answer *answer);

/* The overview's parts, for a caller with a layout of its own. A table is a blank line, the titles
 * and shown[section] rows; the section loses its other rows. */
void report_overview_heading(struct printer *printer, struct overview *overview,
                             struct metric_costs *costs);
void report_overview_table(struct printer *printer, struct overview *overview, enum section section,
                           const size_t shown[SECTIONS]);

void json_put_efficiency(struct json_writer *json, const struct efficiency *efficiency);
void json_put_devices(struct json_writer *json, const struct gpu_summary *gpu); /* if it has any */

#endif
