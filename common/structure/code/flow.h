/* The control-flow graph of a function. Its nodes are the instructions, by their numbers in
 * `struct code`. Exceptions make no edges. A zeroed struct is ready, and owns its arrays. */
#ifndef STRUCTURE_CODE_FLOW_H
#define STRUCTURE_CODE_FLOW_H

#include "structure/code/outside.h"

#define NO_NODE UINT32_MAX

struct flow_node {
    uint32_t first_edge, edge_count; /* its successors in `edges`, ascending */
    uint32_t came_from;              /* the node before it on one path from a root, or NO_NODE */
    bool is_reached : 1;
    bool runs_on : 1;    /* in place of edges: the next node is its only successor */
    bool is_entered : 1; /* it is a root, or an edge leads to it */
    bool leaves : 1;     /* it has a successor outside the function too */
    bool is_landing_pad : 1;
    bool is_called : 1;         /* from within the function, as the parts of a retpoline are */
    bool is_branch_target : 1;  /* of a direct branch or jump, reached or not */
    bool is_forward_target : 1; /* of one from a lower address */
};

/* An indirect jump that may have more targets than are known. */
struct open_jump {
    uint32_t node;
    uint32_t dispatcher; /* the node that has its targets: itself, or an earlier computed goto */
};

struct flow {
    const struct code *code;
    ARRAY(struct flow_node) nodes;
    ARRAY(uint32_t) edges;
    ARRAY(uint32_t) roots; /* the entry first */
    size_t work_left;      /* keeps the time and memory linear in the function's size */

    /* Only used while it is built. */
    struct outside outside;
    bool is_lost;
    bool has_branch_targets; /* the last three marks of the nodes are set */
    ARRAY(uint32_t) queue;   /* the entered nodes; those from `done` on have no edges yet */
    size_t done;
    ARRAY(uint32_t) path;
    ARRAY(struct open_jump) open_jumps;
    struct id_map dispatchers; /* by the address of a table of labels: the node plus 1 */
    struct id_map tables;      /* the addresses of all jump tables, as a set */
    struct id_map read_ahead;  /* the addresses of entries taken from tables of unknown size */
    bool has_overrun;          /* one of those has turned out to start another table */
};

/* False if the control flow is not known. */
bool flow_build(struct flow *flow, const struct code *code, const struct code_module *module);

void flow_free(struct flow *flow);

/* Counts `steps` against work_left. False if that is used up. */
static inline bool flow_spend(struct flow *flow, size_t steps) {
    flow->work_left -= MIN(steps, flow->work_left);
    return flow->work_left > 0;
}

/* The node that starts at `address`, or NO_NODE. */
static inline uint32_t flow_node_at(const struct flow *flow, uint64_t address) {
    const struct instruction *instruction = code_instruction_at(flow->code, address);
    if (!instruction || instruction->address != address)
        return NO_NODE;
    return (uint32_t)(instruction - flow->code->instructions.items);
}

static inline bool flow_holds(const struct flow *flow, uint64_t address) {
    return address - flow->code->function.address < flow->code->function.size;
}

/* Sets the last three marks of the nodes, which few functions need. */
void flow_mark_branch_targets(struct flow *flow);

/* Whether no instruction runs on into `node`, padding aside. */
bool flow_follows_end_of_path(const struct flow *flow, uint32_t node);

#endif
