/* Decides which function each loop of the machine code was written in, and at which line. Nothing
 * in DWARF says so. The rules are hpcstruct's, so that loops have the same names with and without
 * structure files; hpc-overlay(1) states them. Zeroed places are ready, and are reused. */
#ifndef STRUCTURE_SCOPES_LOOP_PLACES_H
#define STRUCTURE_SCOPES_LOOP_PLACES_H

#include "structure/scopes/inline_tree.h"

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

void loop_places_free(struct loop_places *places);

#endif
