/* The loops of a control-flow graph and their nesting, by one depth-first search (Wei, Mao, Zou and
 * Chen, "A New Algorithm for Identifying Loops in Decompilation", 2007). All back edges to one
 * header make one loop. Which loops an irreducible region has depends on the order of the search;
 * successors are taken by ascending address, as for hpcstruct.
 *
 * A zeroed struct is ready, and owns its arrays. */
#ifndef STRUCTURE_CODE_NESTING_H
#define STRUCTURE_CODE_NESTING_H

#include "structure/code/flow.h"

struct nesting_node {
    uint32_t header;       /* of the innermost loop around it that it does not head, or NO_NODE */
    uint32_t depth;        /* on the path of the search, from 1; 0 when it is not on that */
    uint32_t edges_done;   /* how many of its successors the search has taken */
    uint32_t lowest_entry; /* of the loop that it heads */
    bool is_visited, is_header, is_irreducible;
};

struct nesting {
    ARRAY(struct nesting_node) nodes;
    ARRAY(uint32_t) path;
    ARRAY(uint32_t) preorder;
};

/* Adds the loops to `code` and marks its instructions. False, with `code` unchanged, if that takes
 * more work than `flow` has left. */
bool nesting_find(struct nesting *nesting, struct flow *flow, struct code *code);

void nesting_free(struct nesting *nesting);

#endif
