/* The tree of the calls that were inlined into one function, with its instructions at the nodes. As
 * in hpcstruct, calls of one function from one line of one caller are one node, however often the
 * compiler copied them. A zeroed tree is ready, and is reused from one function to the next. */
#ifndef STRUCTURE_SCOPES_INLINE_TREE_H
#define STRUCTURE_SCOPES_INLINE_TREE_H

#include "base/id_map.h"
#include "structure/code/code.h"
#include "structure/dwarf/source_map.h"

/* Node 0 is the function itself. */
struct inline_node {
    uint32_t parent, depth;
    const char *name; /* as it is linked; may be NULL */
    struct file_line call;
};

/* Instructions that follow each other, and differ in nothing but their addresses. */
struct statement {
    uint64_t address; /* of the first */
    uint32_t node, loop;
    struct file_line source;
};

struct inline_tree {
    const struct source_map *map;
    ARRAY(struct inline_node) nodes;
    ARRAY(struct statement) statements; /* by address */
    ARRAY(uint32_t) nodes_of_calls;     /* by the number of a call in the map */
    struct id_map numbers;              /* from a hash of a node to its number */
};

/* Settles the map, and borrows it. Where `code` has no instructions, the map's rows stand in. */
void inline_tree_build(struct inline_tree *tree, struct source_map *map, const struct code *code);

/* The statement that one instruction would make. */
struct statement inline_tree_statement(const struct inline_tree *tree, const struct code *code,
                                       uint64_t address);

/* The node at that depth on the way down to `node`. */
static inline const struct inline_node *inline_tree_ancestor(const struct inline_tree *tree,
                                                             uint32_t node, uint32_t depth) {
    const struct inline_node *at = &tree->nodes.items[node];
    while (at->depth > depth)
        at = &tree->nodes.items[at->parent];
    return at;
}

/* Whether two files, which may be NULL, are known and have one base name. hpcstruct compares no
 * more than that. */
bool files_are_alike(const char *left, const char *right);

/* Takes the other line if that is known, in a like file, and the lower or the only one. */
static inline void lower_line(struct file_line *least, struct file_line other) {
    if (other.line && (!least->line || other.line < least->line) &&
        files_are_alike(least->file, other.file))
        least->line = other.line;
}

void inline_tree_free(struct inline_tree *tree);

#endif
