#include "structure/code/nesting.h"

/* Puts `node` into the loop of `header`. The headers around a node form a chain from the deepest on
 * the path outward, so this merges two chains. */
static void put_in_loop(struct nesting *nesting, struct flow *flow, uint32_t node,
                        uint32_t header) {
    struct nesting_node *nodes = nesting->nodes.items;
    while (header != NO_NODE && header != node && flow_spend(flow, 1)) {
        uint32_t present = nodes[node].header;
        if (present == NO_NODE || nodes[present].depth < nodes[header].depth) {
            nodes[node].header = header;
            node = header;
            header = present;
        } else {
            node = present;
        }
    }
}

/* An edge to a node that the search has left enters each loop around it that the search has left
 * too, and not by its header. Gives the first loop that it stays in, or NO_NODE. */
static uint32_t enter_loops(struct nesting *nesting, struct flow *flow, uint32_t entry) {
    struct nesting_node *nodes = nesting->nodes.items;
    uint32_t header = nodes[entry].header;
    while (header != NO_NODE && nodes[header].depth == 0 && flow_spend(flow, 1)) {
        nodes[header].is_irreducible = true;
        nodes[header].lowest_entry = MIN(nodes[header].lowest_entry, entry);
        header = nodes[header].header;
    }
    return header;
}

static void visit(struct nesting *nesting, uint32_t node) {
    nesting->path.items[nesting->path.count++] = node;
    nesting->preorder.items[nesting->preorder.count++] = node;
    nesting->nodes.items[node] = (struct nesting_node){
        .header = NO_NODE,
        .depth = (uint32_t)nesting->path.count,
        .lowest_entry = node,
        .is_visited = true,
    };
}

static void search(struct nesting *nesting, struct flow *flow, uint32_t root) {
    struct nesting_node *nodes = nesting->nodes.items;
    visit(nesting, root);
    while (nesting->path.count) {
        uint32_t node = array_last(&nesting->path);
        const struct flow_node *edges = &flow->nodes.items[node];
        if (nodes[node].edges_done == edges->edge_count) {
            nodes[node].depth = 0;
            if (--nesting->path.count)
                put_in_loop(nesting, flow, array_last(&nesting->path), nodes[node].header);
            continue;
        }
        uint32_t successor = flow->edges.items[edges->first_edge + nodes[node].edges_done++];
        if (!nodes[successor].is_visited) {
            visit(nesting, successor);
        } else if (nodes[successor].depth) {
            nodes[successor].is_header = true;
            put_in_loop(nesting, flow, node, successor);
        } else {
            put_in_loop(nesting, flow, node, enter_loops(nesting, flow, successor));
        }
    }
}

/* In preorder a header comes before the rest of its loop. */
static void number_loops(const struct nesting *nesting, struct code *code) {
    struct instruction *instructions = code->instructions.items;
    for (size_t i = 0; i < nesting->preorder.count; i++) {
        uint32_t node = nesting->preorder.items[i];
        const struct nesting_node *state = &nesting->nodes.items[node];
        uint32_t around = state->header == NO_NODE ? 0 : instructions[state->header].loop;
        instructions[node].loop = state->is_header ? (uint32_t)code->loops.count : around;
        if (state->is_header)
            array_push(&code->loops, (struct code_loop){instructions[state->lowest_entry].address,
                                                        around, state->is_irreducible});
    }
}

/* How many loops, from `from` outward, do not hold the loop `to`. */
static uint8_t count_loops_left(const struct code *code, uint32_t from, uint32_t to) {
    uint8_t count = 0;
    while (from != to && count < UINT8_MAX) {
        if (to > from) {
            to = code->loops.items[to].parent;
        } else {
            from = code->loops.items[from].parent;
            count++;
        }
    }
    return count;
}

static void mark_exits(const struct flow *flow, struct code *code) {
    struct instruction *instructions = code->instructions.items;
    for (size_t node = 0; node < code->instructions.count; node++) {
        const struct flow_node *state = &flow->nodes.items[node];
        struct instruction *instruction = &instructions[node];
        instruction->is_gap = !state->is_reached;
        if (!instruction->loop || state->edge_count + state->leaves < 2)
            continue;
        uint8_t most = state->leaves ? count_loops_left(code, instruction->loop, 0) : 0;
        for (uint32_t i = 0; i < state->edge_count; i++) {
            uint32_t to = instructions[flow->edges.items[state->first_edge + i]].loop;
            uint8_t left = count_loops_left(code, instruction->loop, to);
            most = MAX(most, left);
        }
        instruction->loops_left = most;
    }
}

bool nesting_find(struct nesting *nesting, struct flow *flow, struct code *code) {
    size_t count = flow->nodes.count;
    nesting->nodes.count = 0;
    array_extend(&nesting->nodes, count);
    array_reserve(&nesting->path, count);
    array_reserve(&nesting->preorder, count);
    nesting->preorder.count = 0;
    for (size_t i = 0; i < flow->roots.count; i++)
        search(nesting, flow, flow->roots.items[i]);
    if (!flow->work_left)
        return false;
    number_loops(nesting, code);
    mark_exits(flow, code);
    return true;
}

void nesting_free(struct nesting *nesting) {
    array_free(&nesting->nodes);
    array_free(&nesting->path);
    array_free(&nesting->preorder);
}
