/* The lines and inlined calls of some functions of a GPU binary. */
#ifndef STRUCTURE_GPU_GPU_DWARF_H
#define STRUCTURE_GPU_GPU_DWARF_H

#include "structure/dwarf/debug_info.h"
#include "structure/gpu/gpu_binary.h"

/* Fills the maps, whose strings last as long as `files` and the zeroed `info`, which the caller
 * closes. False if part of the DWARF is damaged. */
bool gpu_dwarf_read(struct debug_info *info, const struct gpu_binary *binary,
                    const struct wanted_functions *wanted, struct source_files *files);

#endif
