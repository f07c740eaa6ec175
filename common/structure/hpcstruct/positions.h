/* Tells the analysis of a binary's basic blocks where a structure file puts their instructions.
 * Zeroed, with `structure` set, it is ready. */
#ifndef STRUCTURE_HPCSTRUCT_POSITIONS_H
#define STRUCTURE_HPCSTRUCT_POSITIONS_H

#include "structure/code/blocks.h"
#include "structure/hpcstruct/hpcstruct.h"

struct structure_positions {
    struct structure_module *structure;
    char *failure; /* the first fault in the file, which the owner reports and frees; or NULL */
};

/* The finder may be used by several threads at once, while nothing else uses a structure file. */
struct position_finder structure_position_finder(struct structure_positions *positions);

#endif
