/* Turns the events of one location after another into intervals and MPI operations. The locations
 * must be read in the trace's order, so that a rank's main thread comes before its workers, and
 * those before its GPU streams. */
#ifndef FORMAT_OTF2_LIBRARY_THREAD_EVENTS_H
#define FORMAT_OTF2_LIBRARY_THREAD_EVENTS_H

#include "format/otf2/library/definitions.h"

struct event_reader;

/* It borrows the definitions and the error, in which it says why it interrupted the library. */
struct event_reader *event_reader_create(struct definitions *definitions, struct error *error);
void event_reader_destroy(struct event_reader *reader);

/* Reads at most `most` events, and gives their number. `events` is NULL for a location that has
 * none. Returns the library's verdict. */
OTF2_ErrorCode event_reader_read(struct event_reader *reader, struct trace_location *location,
                                 OTF2_EvtReader *events, uint64_t most, uint64_t *count);

#endif
