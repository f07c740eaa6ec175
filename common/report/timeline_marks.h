/* How a timeline is drawn in characters, by hpc-report and hpc-browse alike. */
#ifndef REPORT_TIMELINE_MARKS_H
#define REPORT_TIMELINE_MARKS_H

#include "analysis/timeline.h"

/* Letters that differ without colour: computation is the densest, and waiting the lightest. Users'
 * own activities are digits. */
char timeline_activity_letter(unsigned activity);

/* Appends a line as wide as the columns, with round times such as "|0.5" at least `distance`
 * columns apart. */
void timeline_add_axis(struct buffer *line, const struct timeline *timeline, size_t distance);

#endif
