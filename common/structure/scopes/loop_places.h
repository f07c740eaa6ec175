/* Decides which function each loop of the machine code was written in, and at which line. Nothing
 * in DWARF says so. The rules are hpcstruct's, so that loops have the same names with and without
 * structure files; hpc-methods(7) states them. Zeroed places are ready, and are reused. */
#ifndef STRUCTURE_SCOPES_LOOP_PLACES_H
#define STRUCTURE_SCOPES_LOOP_PLACES_H

#include "base/id_map.h"
#include "structure/code/code.h"
#include "structure/dwarf/source_map.h"

/* The tree of the calls that were inlined into one function, with its instructions at the nodes. As
 * in hpcstruct, calls of one function from one line of one caller are one node, however often the
 * compiler copied them. A zeroed tree is ready, and is reused from one function to the next. */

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

struct loop_place {
    uint32_t node; /* of the inline tree */
    struct file_line source;
    uint32_t shown; /* the loop itself, or the one around it that has absorbed it */
    uint32_t first_statement, first_subloop, first_exit; /* lists in `members`; 0 is empty */
};

struct loop_member {
    uint32_t next;
    uint32_t subloop;           /* its number; or 0, and then */
    struct statement statement; /* is the member */
};

/* What the loop at hand has at a node of the inline tree, or below. */
struct node_use {
    uint32_t loop; /* that this is about */
    uint32_t first_child, next_sibling;
    bool holds_statement;
    bool holds_loop; /* an exit of the loop or a subloop is right here */
};

struct loop_places {
    ARRAY(struct loop_place) loops; /* by number; item 0 stands for the function */
    ARRAY(struct loop_member) members;
    ARRAY(struct node_use) uses;
};

/* `function_file` must not be NULL. */
void loop_places_find(struct loop_places *places, const struct inline_tree *tree,
                      const struct code *code, const char *function_file);

/* Gives each loop that is left without a line the least one of its own code. The exits of AMD's
 * innermost loops often have none. */
void loop_places_fill_lines(struct loop_places *places, const struct inline_tree *tree);

void loop_places_free(struct loop_places *places);

#endif
