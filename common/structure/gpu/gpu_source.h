/* A GPU binary as a source of structure. It analyses only the functions that have sites, and those
 * on the call paths between them. */
#ifndef STRUCTURE_GPU_GPU_SOURCE_H
#define STRUCTURE_GPU_GPU_SOURCE_H

#include "structure/hpcstruct/hpcstruct.h"
#include "structure/source.h"

extern const struct structure_source gpu_source;

/* Whether the file is a GPU binary that tells more than this structure of it. hpcstruct leaves out
 * loops and calls unless it is asked for them, and also when its disassembler fails. */
bool gpu_binary_outdoes(const char *path, struct structure_module *structure);

#endif
