/* Brings the clocks of a trace's ranks together where they disagree, as EZTrace's always do. */
#ifndef FORMAT_OTF2_CLOCK_ALIGNMENT_H
#define FORMAT_OTF2_CLOCK_ALIGNMENT_H

#include "format/otf2/event_trace.h"

enum {
    /* In nanoseconds: how well a tracer can be expected to have corrected its clocks. A message
     * that arrives earlier than this before it is sent says nothing about waiting. */
    CLOCK_TOLERANCE = 100000
};

/* By what the search for waits has found. Clocks that the tracer has corrected to within the
 * tolerance agree. */
bool clocks_disagree(const struct event_trace *trace);

/* Changes the times of a matched trace, and notes by how much. */
void clocks_align(struct event_trace *trace);

#endif
