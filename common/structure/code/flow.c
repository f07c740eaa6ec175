#include "structure/code/flow.h"

#include "base/leb128.h"
#include "structure/code/architectures.h"
#include "structure/code/jump_tables.h"

/* Reads a function's exception table (LSDA) for the places where the unwinder resumes it. */

/* DWARF's DW_EH_PE_ encodings. */
enum {
    ENCODING_ULEB128 = 0x01,
    ENCODING_UDATA4 = 0x03,
    ENCODING_OMIT = 0xff
};

static uint64_t take_number(struct cursor *cursor, uint8_t encoding) {
    return encoding == ENCODING_UDATA4 ? cursor_le32(cursor) : cursor_uleb128(cursor);
}

/* Sets is_landing_pad. A table in another form than gcc's and clang's marks nothing. */
static void landing_pads_mark(struct flow *flow) {
    const struct code_module *module = &flow->outside.module;
    const struct code_function *function = &flow->code->function;
    if (!function->lsda)
        return;
    struct cursor header = cursor_over(module->bytes_at(module->self, function->lsda));
    if (cursor_u8(&header) != ENCODING_OMIT) /* the pads are relative to another address */
        return;
    if (cursor_u8(&header) != ENCODING_OMIT) /* there is a table of types */
        cursor_uleb128(&header);
    uint8_t encoding = cursor_u8(&header);
    if (encoding != ENCODING_ULEB128 && encoding != ENCODING_UDATA4)
        return;
    uint64_t size = cursor_uleb128(&header);
    struct cursor call_sites = cursor_over(cursor_take(&header, size, 1));
    while (cursor_left(&call_sites) && flow_spend(flow, 1)) {
        take_number(&call_sites, encoding); /* start */
        take_number(&call_sites, encoding); /* length */
        uint64_t pad = take_number(&call_sites, encoding);
        cursor_uleb128(&call_sites); /* action */
        uint32_t node = flow_node_at(flow, function->address + pad);
        if (pad && node != NO_NODE)
            flow->nodes.items[node].is_landing_pad = true;
    }
}

enum {
    WORK_PER_INSTRUCTION = 100,
    LEAST_WORK = 1000000,
    X86_LOCK_PREFIX = 0xf0
};
enum {
    MOST_PADDING = 32
}; /* instructions */

static const struct instruction *instruction_of(const struct flow *flow, uint32_t node) {
    return &flow->code->instructions.items[node];
}

static bool is_of_gpu(const struct flow *flow) {
    return flow->outside.module.decode != NULL;
}

static void reach(struct flow *flow, uint32_t node, uint32_t came_from) {
    flow->nodes.items[node].is_entered = true;
    if (flow->nodes.items[node].is_reached)
        return;
    flow->nodes.items[node].is_reached = true;
    flow->nodes.items[node].came_from = came_from;
    flow->queue.items[flow->queue.count++] = node;
}

static int compare_nodes(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Makes the edges from `first` on the successors of `node`, in order and each once. */
static void close_edges(struct flow *flow, uint32_t node, size_t first) {
    uint32_t *edges = flow->edges.items + first;
    size_t count = flow->edges.count - first;
    if (count > 2) {
        qsort(edges, count, sizeof *edges, compare_nodes);
    } else if (count == 2 && edges[0] > edges[1]) {
        uint32_t higher = edges[0];
        edges[0] = edges[1];
        edges[1] = higher;
    }
    uint32_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || edges[i] != edges[kept - 1])
            edges[kept++] = edges[i];
        reach(flow, edges[i], node);
    }
    flow->edges.count = first + kept;
    flow->nodes.items[node].first_edge = (uint32_t)first;
    flow->nodes.items[node].edge_count = kept;
}

/* The node that a jump to `address` leads to. Older C libraries jump over a lock prefix. */
static uint32_t node_of_target(const struct flow *flow, uint64_t address) {
    uint32_t node = flow_node_at(flow, address);
    if (node != NO_NODE || is_of_gpu(flow) ||
        flow->outside.module.architecture != ARCHITECTURE_X86_64)
        return node;
    node = flow_node_at(flow, address - 1);
    const struct code *code = flow->code;
    if (node != NO_NODE &&
        code->bytes.data[address - 1 - code->function.address] == X86_LOCK_PREFIX)
        return node;
    return NO_NODE;
}

static void add_jump_within(struct flow *flow, uint64_t address) {
    uint32_t target = node_of_target(flow, address);
    if (target == NO_NODE)
        flow->is_lost = true;
    else
        array_push(&flow->edges, target);
}

/* A detour through a cold part counts as an edge to where it comes back. */
static void add_jump(struct flow *flow, uint32_t node, uint64_t address) {
    if (flow_holds(flow, address)) {
        add_jump_within(flow, address);
        return;
    }
    flow->outside.comebacks.count = 0;
    if (!is_of_gpu(flow))
        outside_find_comebacks(&flow->outside, &flow->code->function, address);
    for (size_t i = 0; i < flow->outside.comebacks.count; i++)
        add_jump_within(flow, flow->outside.comebacks.items[i]);
    flow->nodes.items[node].leaves = flow->outside.comebacks.count == 0;
}

static void add_listed_targets(struct flow *flow, uint32_t node) {
    const struct code_module *module = &flow->outside.module;
    size_t number = 0;
    uint64_t target;
    while (module->jump_target && flow_spend(flow, 1) &&
           module->jump_target(module->self, instruction_of(flow, node), number, &target)) {
        add_jump(flow, node, target);
        number++;
    }
    flow->is_lost |= number == 0;
}

/* A compiler puts a landing pad right after a call only if that does not return. */
static bool call_returns(struct flow *flow, uint32_t node) {
    uint32_t next = node + 1;
    uint32_t end = MIN((uint32_t)flow->nodes.count, next + MOST_PADDING);
    while (next < end && !flow->nodes.items[next].is_landing_pad &&
           instruction_of(flow, next)->kind == INSTRUCTION_NOP)
        next++;
    if (next < end && flow->nodes.items[next].is_landing_pad)
        return false;
    return is_of_gpu(flow) || outside_call_returns(&flow->outside, instruction_of(flow, node));
}

/* A retpoline is in the function, where it starts with a call, or else is jumped to. */
static struct retpoline retpoline_of(const struct flow *flow,
                                     const struct instruction *instruction) {
    if (may_start_retpoline(instruction))
        return outside_retpoline(&flow->outside, instruction->address);
    if (instruction->kind == INSTRUCTION_JUMP && !flow_holds(flow, instruction->target))
        return outside_retpoline(&flow->outside, instruction->target);
    return (struct retpoline){0};
}

/* True, with no edges, if it only runs on. */
static bool add_successors(struct flow *flow, uint32_t node) {
    const struct instruction *instruction = instruction_of(flow, node);
    size_t first = flow->edges.count;
    struct retpoline retpoline = retpoline_of(flow, instruction);
    if (retpoline.kind) {
        if (retpoline.kind == INSTRUCTION_INDIRECT_JUMP)
            jump_tables_follow(flow, node, retpoline.target_register);
        close_edges(flow, node, first);
        return false;
    }
    if (instruction_is_call(instruction) ? call_returns(flow, node)
                                         : instruction_goes_on(instruction)) {
        bool has_next = node + 1 < flow->nodes.count;
        if (has_next && !instruction_is_conditional(instruction))
            return true;
        if (has_next)
            array_push(&flow->edges, node + 1);
        else if (!flow->code->is_whole)
            flow->is_lost = true;
    }
    if (instruction->kind == INSTRUCTION_JUMP || instruction->kind == INSTRUCTION_BRANCH)
        add_jump(flow, node, instruction->target);
    else if (instruction->kind == INSTRUCTION_CONDITIONAL_RETURN)
        flow->nodes.items[node].leaves = true;
    else if (instruction->kind == INSTRUCTION_INDIRECT_JUMP && is_of_gpu(flow))
        add_listed_targets(flow, node);
    else if (instruction->kind == INSTRUCTION_INDIRECT_JUMP)
        jump_tables_follow(flow, node, REGISTER_NONE);
    close_edges(flow, node, first);
    return false;
}

static void follow_run(struct flow *flow, uint32_t node) {
    const struct instruction *instructions = flow->code->instructions.items;
    struct flow_node *nodes = flow->nodes.items;
    size_t last = flow->nodes.count - 1;
    while ((instructions[node].kind == INSTRUCTION_PLAIN && node < last) ||
           add_successors(flow, node)) {
        nodes[node].runs_on = true;
        if (nodes[++node].is_reached)
            return;
        nodes[node].is_reached = true;
        nodes[node].came_from = node - 1;
    }
}

/* Breadth first, which keeps the paths to jump tables short. */
static void explore(struct flow *flow) {
    while (flow->done < flow->queue.count && !flow->is_lost && flow->work_left)
        follow_run(flow, flow->queue.items[flow->done++]);
}

bool flow_follows_end_of_path(const struct flow *flow, uint32_t node) {
    for (uint32_t before = node; before-- > 0 && node - before <= MOST_PADDING;) {
        const struct instruction *instruction = instruction_of(flow, before);
        const struct flow_node *state = &flow->nodes.items[before];
        if (instruction_is_call(instruction)) /* after a retpoline's comes a loop that never runs */
            return state->is_reached && !state->runs_on && !retpoline_of(flow, instruction).kind;
        if (instruction->kind != INSTRUCTION_NOP)
            return !instruction_goes_on(instruction);
    }
    return false;
}

/* Code that only an indirect jump, or a jump from another function, can lead to. */
static bool is_orphan(struct flow *flow, uint32_t node) {
    flow_mark_branch_targets(flow);
    const struct flow_node *state = &flow->nodes.items[node];
    enum instruction_kind kind = instruction_of(flow, node)->kind;
    return !state->is_reached && !state->is_landing_pad && !state->is_forward_target &&
           kind != INSTRUCTION_NOP && kind != INSTRUCTION_TRAP && !state->is_called &&
           flow_follows_end_of_path(flow, node);
}

static int compare_open_jumps(const void *a, const void *b) {
    return COMPARE(((const struct open_jump *)a)->node, ((const struct open_jump *)b)->node);
}

/* Adds the orphans from node `from` up to `to` to the successors of `jump`. */
static void adopt_orphans(struct flow *flow, uint32_t jump, uint32_t from, uint32_t to) {
    size_t first = flow->edges.count;
    for (uint32_t node = from; node < to; node++)
        if (is_orphan(flow, node))
            array_push(&flow->edges, node);
    const struct flow_node *state = &flow->nodes.items[jump];
    if (flow->edges.count == first || !flow_spend(flow, state->edge_count))
        return;
    for (uint32_t i = 0; i < state->edge_count; i++)
        array_push(&flow->edges, flow->edges.items[state->first_edge + i]);
    close_edges(flow, jump, first);
}

/* Takes each orphan as a target of the nearest open jump before it, or of the first. Its code may
 * hold more open jumps, so this goes on until there are no new ones. */
static void close_open_jumps(struct flow *flow) {
    size_t count = 0;
    while (count < flow->open_jumps.count && flow_spend(flow, flow->nodes.count)) {
        count = flow->open_jumps.count;
        array_sort(&flow->open_jumps, compare_open_jumps);
        const struct open_jump *jumps = flow->open_jumps.items;
        for (size_t i = 0; i < count; i++)
            adopt_orphans(flow, jumps[i].dispatcher, i ? jumps[i].node : 0,
                          i + 1 < count ? jumps[i + 1].node : (uint32_t)flow->nodes.count);
        explore(flow);
    }
    flow->is_lost |= count && !flow->code->is_whole;
}

static void add_root(struct flow *flow, uint32_t node) {
    array_push(&flow->roots, node);
    reach(flow, node, NO_NODE);
    explore(flow);
}

void flow_mark_branch_targets(struct flow *flow) {
    if (flow->has_branch_targets)
        return;
    flow->has_branch_targets = true;
    for (uint32_t node = 0; node < flow->nodes.count; node++) {
        const struct instruction *instruction = instruction_of(flow, node);
        if (!instruction_is_direct(instruction))
            continue;
        uint32_t target = flow_node_at(flow, instruction->target);
        if (target == NO_NODE)
            continue;
        if (instruction->kind == INSTRUCTION_CALL) {
            flow->nodes.items[target].is_called = true;
            continue;
        }
        flow->nodes.items[target].is_branch_target = true;
        flow->nodes.items[target].is_forward_target |= target > node;
    }
}

static void build_once(struct flow *flow) {
    size_t count = flow->code->instructions.count;
    flow->nodes.count = 0;
    array_extend(&flow->nodes, count);
    array_reserve(&flow->queue, count);
    array_reserve(&flow->edges, count);
    flow->edges.count = 0;
    flow->roots.count = 0;
    flow->queue.count = 0;
    flow->done = 0;
    flow->open_jumps.count = 0;
    flow->is_lost = false;
    flow->has_branch_targets = false;
    flow->has_overrun = false;
    id_map_clear(&flow->dispatchers);
    id_map_clear(&flow->read_ahead);

    landing_pads_mark(flow);
    add_root(flow, 0);
    close_open_jumps(flow);
    /* A cold part is entered at each of its pieces. */
    if (!is_of_gpu(flow) && outside_is_cold_part(&flow->outside, flow->code->function.address))
        for (uint32_t node = 0; node < count; node++)
            if (is_orphan(flow, node))
                add_root(flow, node);
}

bool flow_build(struct flow *flow, const struct code *code, const struct code_module *module) {
    flow->code = code;
    flow->work_left = LEAST_WORK + WORK_PER_INSTRUCTION * code->instructions.count;
    outside_use(&flow->outside, module);
    id_map_clear(&flow->tables);
    /* A table of unknown size ends where the next begins, which may only be found later. */
    do
        build_once(flow);
    while (flow->has_overrun && flow_spend(flow, 10 * code->instructions.count));
    return !flow->is_lost && flow->work_left;
}

void flow_free(struct flow *flow) {
    array_free(&flow->nodes);
    array_free(&flow->edges);
    array_free(&flow->roots);
    array_free(&flow->queue);
    array_free(&flow->path);
    array_free(&flow->open_jumps);
    id_map_free(&flow->dispatchers);
    id_map_free(&flow->tables);
    id_map_free(&flow->read_ahead);
    outside_free(&flow->outside);
}
