/* The functions in which the call paths of threads start. A path that ends in one is whole. */
#ifndef STRUCTURE_ELF_THREAD_ROOTS_H
#define STRUCTURE_ELF_THREAD_ROOTS_H

#include "structure/elf/elf_file.h"

bool name_is_thread_root(const char *name);

/* Fills an empty set with those in the file, and settles it. */
void thread_roots_find(const struct elf_file *file, struct ranges *roots);

#endif
