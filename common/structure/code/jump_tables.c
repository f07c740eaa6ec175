/* A table's address and size are the same on every path to its jump, so any one path will do: the
 * one by which the jump was first reached. */
#include "structure/code/jump_tables.h"

#include "base/memory.h"
#include "structure/code/architectures.h"
#include "structure/code/module.h"

/* Follows the registers along one path of instructions to an indirect jump, far enough to tell
 * where the jump takes its target from. Nothing here owns memory. */

/* A number from memory: the one at `address`, or an element of an array that starts there. */
struct loaded {
    uint64_t address; /* 0 if unknown */
    uint32_t count;   /* of the elements, if the path has checked the index; else 0 */
    uint8_t size;     /* 0 if nothing was loaded */
    uint8_t shift;
    bool is_signed, is_indexed;
};

/* address + (loaded << loaded.shift) + something unknown. Each of the three may be absent. */
struct register_value {
    uint64_t address;
    struct loaded loaded;
    bool has_unknown;
};

/* An address that was saved in the stack frame. */
struct spill {
    unsigned base;
    uint64_t offset, address;
};

struct registers {
    const struct code_module *module;
    struct register_value values[REGISTERS];
    struct spill spills[64];      /* by offset; a later one may push out an earlier */
    uint64_t compared_with;       /* in the last comparison */
    uint32_t index_count;         /* the last branch lets only indexes below this pass; else 0 */
    bool has_read_array;          /* since that branch */
    bool is_in_epilogue;          /* since the last branch or call */
    struct register_value target; /* of the last indirect jump */
};

/* A smaller immediate is an offset or a plain number. Linux maps nothing below this. */
enum {
    LOWEST_ADDRESS = 0x10000,
    MOST_ELEMENTS = 1 << 20,
    LONGEST_STUB = 8
};

static const struct register_value unknown = {.has_unknown = true};

static void set(struct registers *registers, unsigned number, struct register_value value) {
    bool is_toc = number == REGISTER_TOC && registers->module->architecture == ARCHITECTURE_PPC64LE;
    if (number != REGISTER_NONE && !is_toc)
        registers->values[number] = value;
}

static void registers_start(struct registers *registers, const struct code_module *module) {
    *registers = (struct registers){.module = module, .compared_with = UINT64_MAX};
    for (unsigned number = 0; number < REGISTER_NONE; number++)
        registers->values[number] = unknown;
    if (module->architecture == ARCHITECTURE_PPC64LE && module->toc)
        registers->values[REGISTER_TOC] = (struct register_value){.address = module->toc};
}

static struct register_value sum_of(const struct registers *registers,
                                    const struct effect *effect) {
    struct register_value sum = registers->values[effect->base];
    struct register_value index = registers->values[effect->index];
    sum.has_unknown |= index.has_unknown || (effect->shift && index.address) ||
                       (sum.loaded.size && index.loaded.size);
    if (!effect->shift)
        sum.address += index.address;
    if (index.loaded.size) {
        sum.loaded = index.loaded;
        sum.loaded.shift = (uint8_t)effect->shift;
        sum.loaded.is_signed |= effect->extends_sign && effect->kind == EFFECT_ADD;
    }
    if (sum.address || effect->is_address || (int64_t)effect->offset >= LOWEST_ADDRESS)
        sum.address += effect->offset;
    else if (effect->offset || !sum.loaded.size)
        sum = unknown;
    return sum;
}

/* ppc64le may keep the address of a table or a label in the TOC. That shows when a number from
 * there is added to another register. */
static void see_through_toc(struct registers *registers, unsigned number) {
    const struct code_module *module = registers->module;
    const struct loaded *loaded = &registers->values[number].loaded;
    if (loaded->size != 8 || loaded->is_indexed || !loaded->address)
        return;
    struct bytes bytes = module->bytes_at(module->self, loaded->address);
    if (bytes.size >= 8 && load_le64(bytes.data))
        registers->values[number] = (struct register_value){.address = load_le64(bytes.data)};
}

static struct spill *spill_at(struct registers *registers, const struct effect *effect) {
    return &registers->spills[effect->offset / 8 % LENGTH(registers->spills)];
}

static bool is_same_place(const struct spill *spill, const struct effect *effect) {
    return spill->base == effect->base && spill->offset == effect->offset;
}

static void store(struct registers *registers, const struct effect *effect) {
    const struct register_value *value = &registers->values[effect->index];
    struct spill *spill = spill_at(registers, effect);
    if (value->address && !value->loaded.size && !value->has_unknown)
        *spill = (struct spill){effect->base, effect->offset, value->address};
    else if (is_same_place(spill, effect))
        spill->address = 0;
}

static struct register_value load(struct registers *registers, const struct effect *effect) {
    const struct spill *spill = spill_at(registers, effect);
    if (spill->address && is_same_place(spill, effect) && effect->index == REGISTER_NONE)
        return (struct register_value){.address = spill->address};
    struct register_value from = sum_of(registers, effect);
    struct loaded loaded = {
        .address = from.address,
        .size = (uint8_t)effect->size,
        .is_signed = effect->extends_sign,
        .is_indexed = from.has_unknown || from.loaded.size,
    };
    /* If one table gives the index into a second, the check was for the first. The narrow tables
     * of AArch64 are never second, and cannot do without their size. */
    if (!registers->has_read_array || loaded.size < 4)
        loaded.count = registers->index_count;
    registers->has_read_array |= loaded.address && loaded.is_indexed;
    return (struct register_value){.loaded = loaded};
}

/* How many indexes get past a branch, if it is the check of a switch's range; else 0. */
static uint32_t count_passing(enum effect_kind kind, bool is_taken, uint64_t compared_with) {
    if (compared_with >= MOST_ELEMENTS)
        return 0;
    if (kind == (is_taken ? EFFECT_IF_NOT_ABOVE : EFFECT_IF_ABOVE))
        return (uint32_t)compared_with + 1;
    if (kind == (is_taken ? EFFECT_IF_BELOW : EFFECT_IF_NOT_BELOW))
        return (uint32_t)compared_with;
    return 0;
}

static struct register_value result_of(struct registers *registers, const struct effect *effect) {
    if (effect->kind != EFFECT_ADD && effect->kind != EFFECT_LOAD)
        return unknown;
    if (registers->module->architecture == ARCHITECTURE_PPC64LE && effect->index != REGISTER_NONE) {
        see_through_toc(registers, effect->base);
        see_through_toc(registers, effect->index);
    }
    return effect->kind == EFFECT_ADD ? sum_of(registers, effect) : load(registers, effect);
}

/* `is_taken` says which way the path leaves a conditional branch. */
static void registers_step(struct registers *registers, const uint8_t *bytes,
                           const struct instruction *instruction, bool is_taken) {
    struct effect effect = instruction_effect(registers->module->architecture, bytes, instruction);
    if (instruction->kind == INSTRUCTION_INDIRECT_JUMP)
        registers->target = result_of(registers, &effect);
    else if (effect.result != REGISTER_NONE)
        set(registers, effect.result, result_of(registers, &effect));

    if (effect.kind == EFFECT_STORE)
        store(registers, &effect);
    else if (effect.kind == EFFECT_COMPARE ||
             (instruction_is_conditional(instruction) && effect.offset != UINT64_MAX))
        registers->compared_with = effect.offset;
    else if (effect.kind == EFFECT_MASK && !registers->index_count)
        registers->index_count = (uint32_t)effect.offset + 1;
    else if (effect.kind == EFFECT_EPILOGUE)
        registers->is_in_epilogue = true;

    if (instruction_is_conditional(instruction) || instruction_is_call(instruction) ||
        instruction->kind == INSTRUCTION_INDIRECT_JUMP) {
        registers->index_count = count_passing(effect.kind, is_taken, registers->compared_with);
        registers->has_read_array = false;
        registers->is_in_epilogue &= instruction->kind == INSTRUCTION_INDIRECT_JUMP;
    }
}

uint64_t code_stub_slot(const struct code_module *module, uint64_t address) {
    struct bytes bytes = module->bytes_at(module->self, address);
    struct instruction instructions[LONGEST_STUB];
    /* On x86-64 only an endbr64 may precede the jump. */
    size_t longest = module->architecture == ARCHITECTURE_X86_64 ? 2 : LONGEST_STUB;
    size_t count = 0;
    for (size_t offset = 0;
         count == 0 || instructions[count - 1].kind != INSTRUCTION_INDIRECT_JUMP;) {
        struct instruction *next = &instructions[count];
        if (count++ == longest || offset >= bytes.size ||
            !instruction_decode(module->architecture,
                                (struct bytes){bytes.data + offset, bytes.size - offset},
                                address + offset, next) ||
            (next->kind != INSTRUCTION_PLAIN && next->kind != INSTRUCTION_NOP &&
             next->kind != INSTRUCTION_INDIRECT_JUMP))
            return 0;
        offset += next->length;
    }
    struct registers registers;
    registers_start(&registers, module);
    for (const struct instruction *at = instructions; at < instructions + count; at++)
        registers_step(&registers, bytes.data + (at->address - address), at, false);
    return registers.target.loaded.is_indexed ? 0 : registers.target.loaded.address;
}

/* The table is usually set up just before the jump, but a loop's may be set up before the loop. */
static const size_t path_lengths[] = {24, 400, 20000};

enum {
    MOST_UNCHECKED_ENTRIES = 4096
};

/* Follows the registers over the last `length` instructions. False if the path has no more. */
static bool follow_path(struct flow *flow, uint32_t jump, unsigned target_register, size_t length,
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
        if (i == 0 && target_register != REGISTER_NONE)
            registers->target = registers->values[target_register];
        else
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
    flow_mark_branch_targets(flow);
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

void jump_tables_follow(struct flow *flow, uint32_t node, unsigned target_register) {
    struct registers registers;
    const struct register_value *target = &registers.target;
    for (size_t i = 0; i < LENGTH(path_lengths); i++) {
        bool has_more = follow_path(flow, node, target_register, path_lengths[i], &registers);
        if (is_from_table(target)) {
            follow_table(flow, node, target);
            return;
        }
        bool is_tail_call =
            registers.is_in_epilogue ||
            (target_register == REGISTER_NONE && flow->code->instructions.items[node].target != 0);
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
