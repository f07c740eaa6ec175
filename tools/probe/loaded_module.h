/* The files that code was loaded from. A record outlives a library that is unloaded, and a file
 * that is loaded again has the same record. */
#ifndef PROBE_LOADED_MODULE_H
#define PROBE_LOADED_MODULE_H

#include "trie.h"

#include <sys/stat.h>

struct loaded_module {
    struct trie_entry entry;
    const char *name;            /* the dynamic linker's; empty for the program */
    const char *path;            /* absolute */
    struct stat identity;        /* when first called, to notice a file that is replaced later */
    struct elf_symbols *symbols; /* the writer's */
};

/* The module that is at this address now, and the address as its file has it. NULL for want of
 * memory. */
struct loaded_module *module_at(void *address, uintptr_t *in_file);

/* After a library is unloaded, its name may come to mean another file. */
void modules_recheck_names(void);

#endif
