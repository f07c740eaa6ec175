/* The timeline as rows of letters, or as a table of its cells. */
#ifndef REPORT_TIMELINE_CHART_H
#define REPORT_TIMELINE_CHART_H

#include "analysis/timeline/timeline.h"
#include "report/printer.h"

/* With no columns in the request, they fill the width. With `fits_lanes`, text has as many lanes as
 * fit on the screen, and not as many as the request allows. */
bool report_timeline(struct printer *printer, const struct run *run,
                     struct timeline_request request, bool fits_lanes, struct error *error);

/* The parts of the text, for a caller with a layout of its own. */

struct mark {
    char letter;
    enum style style;
};

struct legend {
    ARRAY(const struct timeline_subject *) subjects; /* that have a letter, by falling time */
    struct mark *marks;                              /* by subject */
    double seconds, other_seconds;                   /* of all subjects, and of the rest */
    bool has_other;                                  /* some cell shows one of the rest */
};

struct legend legend_make(const struct timeline *timeline);
void legend_print(struct printer *printer, const struct timeline *timeline,
                  const struct legend *legend);
void legend_free(struct legend *legend);

void timeline_add_heading(struct buffer *line, const struct timeline *timeline);

/* The columns that the names of the lanes need. */
size_t timeline_margin(const struct timeline *timeline);

void timeline_print_lane(struct printer *printer, const struct timeline *timeline, size_t lane,
                         const struct legend *legend, size_t margin);
void timeline_print_axis(struct printer *printer, const struct timeline *timeline, size_t margin);

#endif
