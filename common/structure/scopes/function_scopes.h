/* Nests the loops, inlined calls, guards and lines of one function as hpcstruct does, and gives
 * each site in it its chain. A zeroed builder, with `store` set, is ready. It is reused from one
 * function to the next, by one thread. */
#ifndef STRUCTURE_SCOPES_FUNCTION_SCOPES_H
#define STRUCTURE_SCOPES_FUNCTION_SCOPES_H

#include "structure/code/blocks.h"
#include "structure/scopes/loop_places.h"
#include "structure/sites.h"

struct analysed_function {
    const char *name; /* as it is shown; the store's own */
    uint64_t entry;
    const char *no_file; /* stands for the file of a loop that has no source */
    const struct code *code;
    struct source_map *map;
    char *(*demangle)(const char *name); /* of inlined functions; NULL for symbol_demangle() */
    bool is_on_gpu;
};

struct scope_builder {
    struct link_store *store;
    struct id_map plain_names; /* from the address of a linked name to its id in the store */
    const struct analysed_function *function;
    struct inline_tree tree;
    struct loop_places places;
    ARRAY(struct nested_scope) scopes;
    ARRAY(struct scope_member) members;
    struct id_map scope_numbers, guard_numbers;
    ARRAY(struct source_guard) guards;
};

/* The strings of the map must stay where they are for as long as the builder is used, and its
 * paths for as long as the store. */
void function_scopes_add(struct scope_builder *builder, const struct analysed_function *function,
                         struct site_span sites);

/* A position_finder's function, for a builder and the function that it has just added. */
struct source_position function_scopes_find_position(void *builder, uint64_t address);

void scope_builder_free(struct scope_builder *builder);

#endif
