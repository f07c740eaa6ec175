/* Finds how long each MPI call of a matched trace waited, and for whom, by Scalasca's definitions.
 * hpc-methods(7) states them. */
#ifndef FORMAT_OTF2_WAIT_STATES_H
#define FORMAT_OTF2_WAIT_STATES_H

#include "format/otf2/event_trace.h"

/* Lists the trace's waits afresh, and counts the early arrivals. */
void waits_find(struct event_trace *trace);

/* Adds them to the threads' costs. */
void waits_charge(struct event_trace *trace);

/* The main thread of the rank that enters MPI_Finalize last, or NO_POSITION. */
uint32_t find_last_rank(const struct event_trace *trace);

static inline uint64_t wait_start(const struct trace_location *location,
                                  const struct wait_state *wait) {
    return location_records(location)[wait->record].time + wait->delay;
}

#endif
