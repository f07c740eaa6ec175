/* Replays a matched trace on a network that costs nothing: every stretch between MPI calls keeps
 * its length, and a call ends as soon as it and the calls that it depends on have been entered. */
#ifndef FORMAT_OTF2_IDEAL_REPLAY_H
#define FORMAT_OTF2_IDEAL_REPLAY_H

#include "format/otf2/event_trace.h"

/* Gives the figures in nanoseconds. The operations lose the times of their own events. False where
 * threads other than the main ones call MPI. */
bool replay_ideally(struct event_trace *trace, double figures[REPLAY_FIGURES]);

#endif
