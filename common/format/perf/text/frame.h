/* A frame as `perf script` prints it; private to its codec.
 *
 *     ADDRESS [SYMBOL[+0xOFFSET]] [(MODULE) | (inlined)]
 */
#ifndef FORMAT_PERF_TEXT_FRAME_H
#define FORMAT_PERF_TEXT_FRAME_H

#include "base/lines.h"

/* It points into the line. */
struct perf_frame {
    struct bytes symbol, module; /* empty if unknown */
    uint64_t address, offset;
    bool has_offset, is_inlined;
};

bool perf_parse_frame(struct bytes text, struct perf_frame *frame);

/* The text of the sampled frame, among the other fields that follow the event in a sample without
 * a call graph. Empty if there is none. */
struct bytes perf_find_frame(struct bytes rest, struct bytes event);

/* "  solver.c:40" or "  libm.so.6[1a2b]", below a frame; untrimmed. */
bool perf_is_source_line(struct bytes line);

#endif
