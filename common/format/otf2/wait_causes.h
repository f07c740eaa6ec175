/* Follows the waits of a trace back to the code that caused them. Both functions add to the
 * threads' costs, and need only the records and the waits. hpc-methods(7) states the rules. */
#ifndef FORMAT_OTF2_WAIT_CAUSES_H
#define FORMAT_OTF2_WAIT_CAUSES_H

#include "format/otf2/event_trace.h"

/* The blame adds up to the waits. */
void waits_blame(struct event_trace *trace);

void waits_follow_critical_path(struct event_trace *trace);

#endif
