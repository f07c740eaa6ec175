/* A table's address and size are the same on every path to its jump, so any one path will do: the
 * one by which the jump was first reached. */
#include "structure/code/jump_tables.h"

#include "structure/code/registers.h"

/* The table is usually set up just before the jump, but a loop's may be set up before the loop. */
static const size_t path_lengths[] = {24, 400, 20000};

enum {
    MOST_UNCHECKED_ENTRIES = 4096
};

/* Follows the registers over the last `length` instructions. False if the path has no more. */
static bool follow_path(struct flow *flow, uint32_t jump, size_t length,
                        struct registers *registers) {
    const struct code *code = flow->code;
    uint32_t node = jump;
    for (flow->path.count = 0; node != NO_NODE && flow->path.count < length;) {
        array_push(&flow->path, node);
        node = flow->nodes.items[node].came_from;
    }
    registers_start(registers, &flow->outside.module);
    for (size_t i = flow->path.count; i-- > 0;) {
        const struct instruction *instruction = &code->instructions.items[flow->path.items[i]];
        const uint8_t *bytes = code->bytes.data + (instruction->address - code->function.address);
        bool is_taken = i > 0 && flow->path.items[i - 1] != flow->path.items[i] + 1;
        registers_step(registers, bytes, instruction, is_taken);
    }
    return flow_spend(flow, flow->path.count) && node != NO_NODE;
}

static bool is_sum(const struct register_value *target) {
    return (target->address != 0) + (target->loaded.size != 0) + target->has_unknown > 1;
}

static bool is_pointer(const struct register_value *target) {
    return target->loaded.size == 8 && !is_sum(target);
}

static bool is_from_table(const struct register_value *target) {
    return target->loaded.address && target->loaded.is_indexed && !target->has_unknown &&
           (target->address || is_pointer(target));
}

static uint64_t target_of_entry(const struct register_value *target, const uint8_t *entry) {
    const struct loaded *table = &target->loaded;
    uint64_t number = 0;
    for (unsigned i = 0; i < table->size; i++)
        number |= (uint64_t)entry[i] << 8 * i;
    if (table->size == 4 || (table->size && table->is_signed))
        number = sign_extend(number, 8U * table->size);
    return target->address + (number << table->shift);
}

/* Adds the targets of a table whose size the path has checked. Some may be in a cold part. False
 * if the entries belie that size. */
static bool read_checked_table(struct flow *flow, uint32_t jump,
                               const struct register_value *target, struct cursor entries) {
    const struct loaded *table = &target->loaded;
    bool leaves = false;
    for (uint32_t i = 0; i < table->count; i++) {
        struct bytes entry = cursor_take(&entries, 1, table->size);
        if (entries.overrun || !flow_spend(flow, 1))
            return false;
        uint64_t address = target_of_entry(target, entry.data);
        uint32_t node = flow_node_at(flow, address);
        if (node != NO_NODE)
            array_push(&flow->edges, node);
        else if (flow_holds(flow, address))
            return false;
        else
            leaves = true;
    }
    flow->nodes.items[jump].leaves = leaves;
    return true;
}

/* Reads until an entry is no instruction of the function, or another table begins. */
static void read_unchecked_table(struct flow *flow, const struct register_value *target,
                                 struct cursor entries) {
    const struct loaded *table = &target->loaded;
    for (uint64_t i = 0; i < MOST_UNCHECKED_ENTRIES; i++) {
        uint64_t place = table->address + i * table->size;
        struct bytes entry = cursor_take(&entries, 1, table->size);
        if (entries.overrun || !flow_spend(flow, 1) || (i && id_map_get(&flow->tables, place)))
            return;
        uint32_t node = flow_node_at(flow, target_of_entry(target, entry.data));
        if (node == NO_NODE)
            return;
        /* On AArch64 any byte gives an instruction, so it must also look like a case's start. */
        if (table->size < 4 && !flow->nodes.items[node].is_branch_target &&
            !flow_follows_end_of_path(flow, node))
            continue;
        array_push(&flow->edges, node);
        if (i)
            id_map_number(&flow->read_ahead, place, NULL);
    }
}

/* Compilers copy a computed goto to the end of each of its cases. Edges from every copy to every
 * label would be quadratic, and nest as many loops as there are cases. So the copies lead to the
 * first, which leads to the labels. True if `jump` is such a copy. */
static bool joins_dispatcher(struct flow *flow, uint32_t jump, uint64_t table) {
    uint32_t *first = id_map_place(&flow->dispatchers, table);
    if (*first == 0)
        *first = jump + 1;
    array_push(&flow->open_jumps, (struct open_jump){jump, *first - 1});
    if (*first - 1 == jump)
        return false;
    array_push(&flow->edges, *first - 1);
    return true;
}

/* Then the jump is a tail call. The pointers in a table of labels may be 0 until it is loaded. */
static bool holds_functions(const struct flow *flow, struct cursor pointers) {
    uint64_t first = cursor_le64(&pointers);
    const struct code_module *module = &flow->outside.module;
    return first && module->name_at(module->self, first) &&
           !outside_is_cold_part(&flow->outside, first);
}

static void follow_table(struct flow *flow, uint32_t jump, const struct register_value *target) {
    const struct code_module *module = &flow->outside.module;
    const struct loaded *table = &target->loaded;
    struct cursor entries = cursor_over(module->bytes_at(module->self, table->address));
    bool is_new;
    id_map_number(&flow->tables, table->address, &is_new);
    flow->has_overrun |= is_new && id_map_get(&flow->read_ahead, table->address);

    size_t first_edge = flow->edges.count;
    if (table->count && read_checked_table(flow, jump, target, entries))
        return;
    flow->edges.count = first_edge;
    if (is_pointer(target) && holds_functions(flow, entries))
        return;
    if (!joins_dispatcher(flow, jump, table->address))
        read_unchecked_table(flow, target, entries);
}

void jump_tables_follow(struct flow *flow, uint32_t node) {
    struct registers registers;
    const struct register_value *target = &registers.target;
    for (size_t i = 0; i < LENGTH(path_lengths); i++) {
        bool has_more = follow_path(flow, node, path_lengths[i], &registers);
        if (is_from_table(target)) {
            follow_table(flow, node, target);
            return;
        }
        bool is_tail_call =
            registers.is_in_epilogue || flow->code->instructions.items[node].target != 0;
        if (is_tail_call)
            return;
        if (!has_more)
            break;
    }
    if (is_sum(target)) /* a switch whose table was not found */
        array_push(&flow->open_jumps, (struct open_jump){node, node});
    else
        joins_dispatcher(flow, node, 0);
}
