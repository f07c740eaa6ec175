/* What DWARF says about the code of one function: its lines, and the calls that were inlined into
 * it. A zeroed map is empty. It owns its arrays and borrows its strings. */
#ifndef STRUCTURE_DWARF_SOURCE_MAP_H
#define STRUCTURE_DWARF_SOURCE_MAP_H

#include "structure/ranges.h"

struct file_line {
    const char *file; /* NULL if it is unknown */
    uint32_t line;
};

struct inlined_call {
    uint32_t caller;  /* the number of the call that it lies in, which is lower; or 0 */
    const char *name; /* of the callee, as it is linked; may be NULL */
    struct file_line site;
};

struct source_map {
    struct ranges lines; /* id: the position in `rows` */
    ARRAY(struct file_line) rows;
    struct file_line first_row;       /* of several at the entry, of which `lines` has the last */
    ARRAY(struct inlined_call) calls; /* of number 1 and up */
    struct ranges inlined;            /* id: the number of the call; outer calls come first */
    const char *name;                 /* of the function itself, as it is linked; may be NULL */
};

/* The functions that are wanted from a compilation unit. */
struct wanted_functions {
    struct ranges extents; /* sorted; id: the position in `maps` */
    struct source_map *maps;
};

/* The position of the first one that ends after the address. */
static inline size_t wanted_functions_from(const struct wanted_functions *wanted,
                                           uint64_t address) {
    size_t count = ranges_count_up_to(&wanted->extents, address);
    return count > 0 && address < wanted->extents.items[count - 1].end ? count - 1 : count;
}

static inline void source_map_free(struct source_map *map) {
    array_free(&map->lines);
    array_free(&map->rows);
    array_free(&map->calls);
    array_free(&map->inlined);
    *map = (struct source_map){0};
}

#endif
