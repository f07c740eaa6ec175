/* The timeline as rows of letters, or as a table of its cells. */
#ifndef REPORT_TIMELINE_H
#define REPORT_TIMELINE_H

#include "analysis/timeline.h"
#include "report/printer.h"

/* With no columns in the request, they fill the width. With `fits_lanes`, text has as many lanes as
 * fit on the screen, and not as many as the request allows. */
bool report_timeline(struct printer *printer, const struct run *run,
                     struct timeline_request request, bool fits_lanes, struct error *error);

#endif
