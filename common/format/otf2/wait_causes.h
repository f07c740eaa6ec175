/* Follows the waits of a trace back to the code that caused them. Both functions need only the
 * records and the waits, and may run side by side. hpc-methods(7) states the rules. */
#ifndef FORMAT_OTF2_WAIT_CAUSES_H
#define FORMAT_OTF2_WAIT_CAUSES_H

#include "format/otf2/event_trace.h"

/* Adds to the threads' costs. The blame adds up to the waits. */
void waits_blame(struct event_trace *trace);

/* Adds to `costs`, which has an item for each location. */
void waits_follow_critical_path(const struct event_trace *trace, struct value_sums *costs);

#endif
