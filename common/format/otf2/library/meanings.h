/* What an archive's definitions mean for the trace: its threads and their ranks, the scope of each
 * region, and the peer that a rank within a communicator stands for. */
#ifndef FORMAT_OTF2_LIBRARY_MEANINGS_H
#define FORMAT_OTF2_LIBRARY_MEANINGS_H

#include "format/otf2/library/definitions.h"

/* Gives the trace its locations, but for those that hold only counters, and its communicators. */
bool definitions_describe_run(struct definitions *definitions, struct error *error);

void region_interpret(struct definitions *definitions, struct definition *region);

/* NULL if it is not defined. */
static inline struct defined_region *region_of(struct definitions *definitions, uint32_t id) {
    struct definition *region = definition_of(definitions, DEFINED_REGION, id);
    if (region && !region->region.scope)
        region_interpret(definitions, region);
    return region ? &region->region : NULL;
}

/* The context of an unwound call path, below `entry`; 0 if a part of it is not defined. */
uint32_t call_path_context(struct definitions *definitions, uint32_t id, uint32_t entry);

/* The position of a communicator in the trace's list, or NO_POSITION. */
static inline uint32_t communicator_position(struct definitions *definitions, uint32_t id) {
    return definition_number(definitions, DEFINED_COMMUNICATOR, id) - 1;
}

/* The rank in MPI_COMM_WORLD that `rank` means by `peer`, or NO_POSITION. */
uint32_t communicator_world_rank(struct definitions *definitions, uint32_t position, uint32_t rank,
                                 uint32_t peer);

#endif
