/* Where ranks or threads share the lanes of a timeline, one that differs would be outvoted: a rank
 * that works while all others wait for it. So it gets a lane of its own. */
#ifndef ANALYSIS_TIMELINE_ODD_SETS_H
#define ANALYSIS_TIMELINE_ODD_SETS_H

#include "analysis/timeline/timeline.h"

/* To be called between timeline_list_lanes() and timeline_fill(). It reads the traces if any lane
 * is shared, and keeps to the most lanes that were requested. */
bool timeline_single_out(struct timeline *timeline, const struct run *run, struct error *error);

#endif
