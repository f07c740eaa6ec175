/* The names of GPU functions as their authors wrote them. */
#ifndef STRUCTURE_GPU_GPU_NAMES_H
#define STRUCTURE_GPU_GPU_NAMES_H

/* Demangles a linked name, and drops what the compiler added to it. The caller frees the result. */
char *gpu_plain_name(const char *linked_name);

#endif
