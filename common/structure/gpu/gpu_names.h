/* The names of GPU functions as their authors wrote them. */
#ifndef STRUCTURE_GPU_GPU_NAMES_H
#define STRUCTURE_GPU_GPU_NAMES_H

#include "structure/gpu/gpu_binary.h"

/* Demangles a linked name, and drops what the compiler added to it. The caller frees the result. */
char *gpu_plain_name(const char *linked_name);

/* The same for a function, which DWARF may have a name for, or else NULL. */
char *gpu_function_name(const struct device_function *function, const char *name_in_dwarf);

#endif
