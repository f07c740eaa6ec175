#include "structure/code/registers.h"

#include "base/memory.h"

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

void registers_start(struct registers *registers, const struct code_module *module) {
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

void registers_step(struct registers *registers, const uint8_t *bytes,
                    const struct instruction *instruction, bool is_taken) {
    struct effect effect = instruction_effect(registers->module->architecture, bytes, instruction);
    if (instruction->kind == INSTRUCTION_INDIRECT_JUMP)
        registers->target = result_of(registers, &effect);
    else if (effect.result != REGISTER_NONE)
        set(registers, effect.result, result_of(registers, &effect));

    if (effect.kind == EFFECT_STORE)
        store(registers, &effect);
    else if (effect.kind == EFFECT_COMPARE)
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
    struct cursor rest = cursor_over(module->bytes_at(module->self, address));
    struct registers registers;
    registers_start(&registers, module);
    /* On x86-64 only an endbr64 may precede the jump. */
    unsigned longest = module->architecture == ARCHITECTURE_X86_64 ? 2 : LONGEST_STUB;
    for (unsigned i = 0; i < longest; i++) {
        struct instruction instruction;
        struct bytes bytes = {rest.at, cursor_left(&rest)};
        if (!instruction_decode(module->architecture, bytes, address, &instruction))
            return 0;
        registers_step(&registers, bytes.data, &instruction, false);
        if (instruction.kind == INSTRUCTION_INDIRECT_JUMP)
            return registers.target.loaded.is_indexed ? 0 : registers.target.loaded.address;
        if (instruction.kind != INSTRUCTION_PLAIN && instruction.kind != INSTRUCTION_NOP)
            return 0;
        address += cursor_take(&rest, instruction.length, 1).size;
    }
    return 0;
}
