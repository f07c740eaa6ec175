/* The files in a measurement's logical/ directory, which name the frames of interpreted code. An
 * address in such a module is the frame's id in the upper half and a line in the lower. A zeroed
 * table is empty; it owns its names. */
#ifndef STRUCTURE_LOGICAL_H
#define STRUCTURE_LOGICAL_H

#include "base/id_map.h"
#include "structure/chain.h"

#define LOGICAL_MAGIC "HPCLOGICAL"

struct logical_frame {
    uint32_t name, file, line;
};

struct logical_frames {
    ARRAY(struct logical_frame) list;
    struct id_map positions; /* from the id to one more than the position */
    struct names names;
};

/* After a failure the table holds the frames before the fault. */
bool logical_frames_read(struct logical_frames *frames, struct bytes contents, struct error *error);

/* Always gives a chain, and one that stands for the instruction itself. */
void logical_frames_find(struct logical_frames *frames, uint64_t address, struct chain *chain);

void logical_frames_free(struct logical_frames *frames);

#endif
