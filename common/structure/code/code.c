#include "structure/code/code.h"

#include "structure/code/flow.h"

/* The loops of a control-flow graph and their nesting, by one depth-first search (Wei, Mao, Zou and
 * Chen, "A New Algorithm for Identifying Loops in Decompilation", 2007). All back edges to one
 * header make one loop. Which loops an irreducible region has depends on the order of the search;
 * successors are taken by ascending address, as for hpcstruct.
 *
 * The search takes the instructions from one that is entered up to a branch or the next such as one
 * node. A zeroed struct is ready, and owns its arrays. */

struct nesting_node {
    uint32_t header;       /* of the innermost loop around it that it does not head, or NO_NODE */
    uint32_t depth;        /* on the path of the search, from 1; 0 when it is not on that */
    uint32_t last;         /* of its instructions */
    uint32_t edges_done;   /* how many of its successors the search has taken */
    uint32_t lowest_entry; /* of the loop that it heads */
    bool is_header, is_irreducible;
};

struct nesting {
    ARRAY(bool) is_visited;
    ARRAY(struct nesting_node) nodes; /* set only where that is */
    ARRAY(uint32_t) path;
    ARRAY(uint32_t) preorder;
};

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

static void visit(struct nesting *nesting, struct flow *flow, uint32_t node) {
    uint32_t last = node;
    while (flow->nodes.items[last].runs_on && !flow->nodes.items[last + 1].is_entered)
        last++;
    nesting->is_visited.items[node] = true;
    nesting->path.items[nesting->path.count++] = node;
    nesting->preorder.items[nesting->preorder.count++] = node;
    nesting->nodes.items[node] = (struct nesting_node){
        .header = NO_NODE,
        .depth = (uint32_t)nesting->path.count,
        .lowest_entry = node,
        .last = last,
    };
}

static void search(struct nesting *nesting, struct flow *flow, uint32_t root) {
    struct nesting_node *nodes = nesting->nodes.items;
    visit(nesting, flow, root);
    while (nesting->path.count) {
        uint32_t node = array_last(&nesting->path);
        const struct flow_node *edges = &flow->nodes.items[nodes[node].last];
        if (nodes[node].edges_done == edges->edge_count + edges->runs_on) {
            nodes[node].depth = 0;
            if (--nesting->path.count)
                put_in_loop(nesting, flow, array_last(&nesting->path), nodes[node].header);
            continue;
        }
        uint32_t successor = edges->runs_on
                                 ? nodes[node].last + 1
                                 : flow->edges.items[edges->first_edge + nodes[node].edges_done];
        nodes[node].edges_done++;
        if (!nesting->is_visited.items[successor]) {
            visit(nesting, flow, successor);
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
        uint32_t loop = state->is_header ? (uint32_t)code->loops.count : around;
        for (uint32_t at = node; loop && at <= state->last; at++)
            instructions[at].loop = loop;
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

static void mark_exits(const struct nesting *nesting, const struct flow *flow, struct code *code) {
    struct instruction *instructions = code->instructions.items;
    for (size_t node = 0; node < code->instructions.count; node++)
        instructions[node].is_gap = !flow->nodes.items[node].is_reached;
    for (size_t at = 0; at < nesting->preorder.count; at++) {
        uint32_t node = nesting->nodes.items[nesting->preorder.items[at]].last;
        const struct flow_node *state = &flow->nodes.items[node];
        struct instruction *instruction = &instructions[node];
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

/* Adds the loops to `code` and marks its instructions. False, with `code` unchanged, if that takes
 * more work than `flow` has left. */
static bool nesting_find(struct nesting *nesting, struct flow *flow, struct code *code) {
    size_t count = flow->nodes.count;
    nesting->is_visited.count = 0;
    array_extend(&nesting->is_visited, count);
    array_reserve(&nesting->nodes, count);
    array_reserve(&nesting->path, count);
    array_reserve(&nesting->preorder, count);
    nesting->preorder.count = 0;
    for (size_t i = 0; i < flow->roots.count; i++)
        search(nesting, flow, flow->roots.items[i]);
    if (!flow->work_left)
        return false;
    number_loops(nesting, code);
    mark_exits(nesting, flow, code);
    return true;
}

static void nesting_free(struct nesting *nesting) {
    array_free(&nesting->is_visited);
    array_free(&nesting->nodes);
    array_free(&nesting->path);
    array_free(&nesting->preorder);
}

/* Instructions are numbered with 32 bits, and no compiler comes near this. */
static const uint64_t largest_function = (uint64_t)1 << 28;

struct code_scratch {
    struct flow flow;
    struct nesting nesting;
};

static bool decode_one(const struct code_module *module, struct bytes bytes, uint64_t address,
                       struct instruction *instruction) {
    if (!module->decode)
        return instruction_decode(module->architecture, bytes, address, instruction);
    *instruction = (struct instruction){.address = address};
    return module->decode(module->self, bytes, instruction);
}

void code_decode(struct code *code, const struct code_module *module,
                 struct code_function function) {
    struct bytes bytes = module->bytes_at(module->self, function.address);
    bytes.size = MIN(bytes.size, MIN(function.size, largest_function));
    code->function = function;
    code->bytes = bytes;
    code->instructions.count = 0;
    code->starts.count = 0;
    array_extend(&code->starts, bytes.size / 64 + 1);
    code->loops.count = 0;
    array_push(&code->loops, (struct code_loop){.header = function.address});

    size_t offset = 0;
    while (offset < bytes.size) {
        array_reserve(&code->instructions, code->instructions.count + 1);
        struct instruction *instruction = &code->instructions.items[code->instructions.count];
        struct bytes rest = {bytes.data + offset, bytes.size - offset};
        if (!decode_one(module, rest, function.address + offset, instruction))
            break;
        code->instructions.count++;
        code->starts.items[offset / 64].bits |= UINT64_C(1) << offset % 64;
        offset += instruction->length;
    }
    for (struct code_starts *at = code->starts.items; at < &array_last(&code->starts); at++)
        at[1].before = at->before + (uint32_t)__builtin_popcountll(at->bits);
    code->decoded_size = MIN(offset, bytes.size);
    code->is_whole = offset == function.size;
}

bool code_find_loops(struct code *code, const struct code_module *module) {
    if (!code->scratch)
        code->scratch = allocate(1, sizeof *code->scratch);
    struct code_scratch *scratch = code->scratch;
    code->loops.count = 1;
    return code->instructions.count && flow_build(&scratch->flow, code, module) &&
           nesting_find(&scratch->nesting, &scratch->flow, code);
}

enum code_fit code_fit_sample(const struct code *code, uint64_t address) {
    const struct instruction *instruction = code_instruction_at(code, address);
    if (!instruction)
        return CODE_FIT_UNKNOWN;
    return instruction->address == address ? CODE_FITS : CODE_MISFITS;
}

enum code_fit code_fit_call(const struct code *code, uint64_t address) {
    const struct instruction *instruction = code_instruction_at(code, address);
    if (!instruction)
        return CODE_FIT_UNKNOWN;
    bool is_last_byte = address == instruction->address + instruction->length - 1;
    return instruction_is_call(instruction) && is_last_byte ? CODE_FITS : CODE_MISFITS;
}

void code_free(struct code *code) {
    if (code->scratch) {
        flow_free(&code->scratch->flow);
        nesting_free(&code->scratch->nesting);
    }
    free(code->scratch);
    array_free(&code->instructions);
    array_free(&code->starts);
    array_free(&code->loops);
    *code = (struct code){0};
}
