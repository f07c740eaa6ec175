/* The .hpctrace file, which hpcrun writes for each thread, and which lies beside experiment.xml. */
#ifndef FORMAT_HPCTRACE_HPCTRACE_H
#define FORMAT_HPCTRACE_HPCTRACE_H

#include "format/trace_cursor.h"

enum {
    HPCTRACE_HEADER_SIZE = 32
};

trace_codec hpctrace_read;

/* Turns a whole trace into a file of version 01.01 whose ids are the contexts, and whose times
 * count in units of `tick` nanoseconds. That uses up the records; the bytes lie in the part's room.
 */
struct bytes hpctrace_encode(struct trace_part *part, uint64_t tick);

#endif
