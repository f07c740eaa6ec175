/* What can be called: a named region, or a function at an address in a module. There is one record
 * of each for the whole process, which outlives a library that is unloaded. */
#ifndef PROBE_CALLEE_H
#define PROBE_CALLEE_H

#include "loaded_module.h"

struct hpcprobe_region {
    struct trie_entry entry; /* a region's key is its name */
    const char *file;
    int line;
    struct loaded_module *module; /* NULL for a region */
    uintptr_t address;            /* as in the module's file */
    const char *label;            /* the writer's */
};

typedef struct hpcprobe_region callee;

/* NULL for want of memory. */
callee *callee_of_function(void *address);

#endif
