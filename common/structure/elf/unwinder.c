#include "structure/elf/unwinder.h"

#include <dwarf.h>

enum {
    WORD = 8,
    PPC64_LINK_REGISTER = 65,
    MOST_OPERATIONS = 64, /* of an expression */
    MOST_OPERANDS = 16,   /* on its stack */
};

#define BITS(first, last) ((UINT64_C(2) << (last)) - (UINT64_C(1) << (first)))

static const struct unwind_machine machines[] = {
    {EM_X86_64, 7, 6, 16, BITS(3, 3) | BITS(6, 6) | BITS(12, 16), UINT64_MAX},
    {EM_AARCH64, 31, 29, 30, BITS(19, 30), BITS(0, 47)},
    {EM_PPC64, 1, 1, 32, BITS(14, 32), UINT64_MAX},
};

const struct unwind_machine *unwind_machine_of(unsigned elf_machine) {
    for (size_t i = 0; i < LENGTH(machines); i++) {
        if (machines[i].elf_machine == elf_machine)
            return &machines[i];
    }
    return NULL;
}

/* From libdw to rules. */

static bool is_link_register(const struct unwind_machine *machine, uint64_t number) {
    return machine->elf_machine == EM_PPC64 && number == PPC64_LINK_REGISTER;
}

static bool fits_offset(Dwarf_Word number) {
    return (int64_t)number == (int32_t)number;
}

static struct unwind_place keep_expression(struct unwinder *unwinder, const Dwarf_Op *operations,
                                           size_t count) {
    count = MIN(count, MOST_OPERATIONS + 1);
    struct unwind_place place = {(int32_t)unwinder->operations.count,
                                 .operations = (uint16_t)count};
    for (size_t i = 0; i < count; i++)
        array_push(&unwinder->operations, operations[i]);
    return place;
}

static bool add_frame_address(struct unwinder *unwinder, Dwarf_Frame *frame,
                              struct unwind_rule *rule) {
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0)
        return false;
    if (count == 1 && operations->atom == DW_OP_bregx && operations->number < UNWIND_REGISTERS &&
        fits_offset(operations->number2))
        rule->frame = (struct unwind_place){(int32_t)operations->number2,
                                            .base = (uint8_t)operations->number};
    else
        rule->frame = keep_expression(unwinder, operations, count);
    return true;
}

/* libdw calls some preserved registers undefined where the file says nothing of them. So any but
 * the return address keeps its value unless it is saved. */
static void add_save(struct unwinder *unwinder, Dwarf_Frame *frame, int number, uint8_t target,
                     struct unwind_rule *rule) {
    Dwarf_Op room[3];
    Dwarf_Op *operations;
    size_t count;
    bool is_return_address = target == unwinder->machine->return_address;
    if (dwarf_frame_register(frame, number, room, &operations, &count) != 0)
        return;
    if (count == 0) {
        rule->is_outermost |= is_return_address && operations != NULL;
        return;
    }
    struct unwind_place place = {0};
    bool has_offset =
        count == 2 && operations[1].atom == DW_OP_plus_uconst && fits_offset(operations[1].number);
    if (operations[0].atom == DW_OP_call_frame_cfa && (count == 1 || has_offset))
        place.offset = has_offset ? (int32_t)operations[1].number : 0;
    else
        place = keep_expression(unwinder, operations, count);
    place.target = target;
    array_push(&unwinder->saves, place);
    rule->saves++;
    rule->saves_return_address |= is_return_address;
}

static Dwarf_Frame *find_frame(struct frame_tables *tables, uint64_t address) {
    if (!tables->is_open)
        tables->exceptions = dwarf_getcfi_elf(tables->file->elf);
    tables->is_open = true;
    Dwarf_Frame *frame = NULL;
    if (dwarf_cfi_addrframe(tables->exceptions, address, &frame) == 0)
        return frame;
    if (!tables->dwarf && (elf_file_section(tables->file, ".debug_frame") ||
                           elf_file_section(tables->file, ".zdebug_frame")))
        tables->dwarf = dwarf_begin_elf(tables->file->elf, DWARF_C_READ, NULL);
    return dwarf_cfi_addrframe(dwarf_getcfi(tables->dwarf), address, &frame) == 0 ? frame : NULL;
}

/* Few linkers describe the stubs of the PLT. */
static bool is_in_stub(const struct elf_file *file, uint64_t address) {
    const struct range *code = ranges_find(&file->code, address);
    return code && strstr(file->sections.items[code->id].name, "plt");
}

/* Directly after a call, the return address is on top of the stack or in its register. */
static void describe_entry(struct unwinder *unwinder, struct unwind_rule *rule) {
    const struct unwind_machine *machine = unwinder->machine;
    bool is_pushed = machine->elf_machine == EM_X86_64;
    rule->is_known = true;
    rule->frame = (struct unwind_place){is_pushed ? WORD : 0, .base = machine->stack_pointer};
    rule->saves = rule->saves_return_address = is_pushed;
    if (is_pushed)
        array_push(&unwinder->saves,
                   (struct unwind_place){-WORD, .target = machine->return_address});
}

struct unwind_rule unwinder_find_rule(struct unwinder *unwinder, struct frame_tables *tables,
                                      uint64_t address) {
    const struct unwind_machine *machine = unwinder->machine;
    struct unwind_rule rule = {.first_save = (uint32_t)unwinder->saves.count};
    if (tables->file->header.e_machine != machine->elf_machine)
        return rule;
    Dwarf_Frame *frame = find_frame(tables, address);
    if (!frame) {
        if (is_in_stub(tables->file, address))
            describe_entry(unwinder, &rule);
        return rule;
    }
    bool is_signal_frame = false;
    int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    rule.is_signal_frame = is_signal_frame;
    rule.is_known = add_frame_address(unwinder, frame, &rule);
    uint64_t wanted = is_signal_frame ? UINT64_MAX : machine->preserved;
    for (uint8_t number = 0; number < machine->return_address; number++) {
        if (wanted >> number & 1)
            add_save(unwinder, frame, number, number, &rule);
    }
    add_save(unwinder, frame, return_column, machine->return_address, &rule);
    free(frame);
    return rule;
}

/* Applying rules. */

static inline bool read_word(const struct unwind_state *state, uint64_t address, uint64_t *word) {
    uint64_t position = address - state->stack_address;
    if (position > state->stack.size || state->stack.size - position < WORD)
        return false;
    *word = load_le64(state->stack.data + position);
    return true;
}

static bool read_register(const struct unwinder *unwinder, const struct unwind_state *state,
                          uint64_t number, uint64_t *value) {
    const struct unwind_machine *machine = unwinder->machine;
    if (is_link_register(machine, number))
        number = machine->return_address;
    if (number >= UNWIND_REGISTERS)
        return false;
    bool is_pc = machine->elf_machine == EM_X86_64 && number == machine->return_address;
    *value = is_pc ? state->pc : state->registers[number];
    return true;
}

/* The value of an operation that takes nothing from the stack. */
static bool find_operand(const struct unwinder *unwinder, const struct unwind_state *state,
                         const Dwarf_Op *operation, uint64_t *value) {
    uint8_t atom = operation->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
        *value = (uint64_t)(atom - DW_OP_lit0);
        return true;
    }
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
        *value = operation->number;
        return true;
    }
    if (atom == DW_OP_regx)
        return read_register(unwinder, state, operation->number, value);
    bool is_extended = atom == DW_OP_bregx;
    if (!is_extended && (atom < DW_OP_breg0 || atom > DW_OP_breg31))
        return false;
    uint64_t number = is_extended ? operation->number : (uint64_t)(atom - DW_OP_breg0);
    if (!read_register(unwinder, state, number, value))
        return false;
    *value += is_extended ? operation->number2 : operation->number;
    return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right) {
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left = right < 64 ? *left << right : 0;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

/* Knows what compilers and linkers write: for stubs of the PLT, realigned stacks and signals. */
static bool evaluate(const struct unwinder *unwinder, const struct unwind_state *state,
                     struct unwind_place place, uint64_t frame, uint64_t *result) {
    const Dwarf_Op *operations = unwinder->operations.items + place.offset;
    uint64_t stack[MOST_OPERANDS + 1] = {0};
    size_t top = 0;
    for (size_t i = 0; i < place.operations; i++) {
        uint8_t atom = operations[i].atom;
        uint64_t value = frame;
        bool done = true;
        if (atom == DW_OP_call_frame_cfa || find_operand(unwinder, state, &operations[i], &value))
            stack[++top] = value;
        else if (atom == DW_OP_deref)
            done = read_word(state, stack[top], &stack[top]);
        else if (atom == DW_OP_plus_uconst)
            stack[top] += operations[i].number;
        else if (atom == DW_OP_drop)
            done = top-- > 0;
        else if (atom != DW_OP_stack_value)
            done = top-- > 1 && combine(atom, &stack[top], stack[top + 1]);
        if (!done || top == MOST_OPERANDS)
            return false;
    }
    *result = stack[top];
    return top > 0 && place.operations <= MOST_OPERATIONS;
}

static bool find_saved(const struct unwinder *unwinder, const struct unwind_state *state,
                       struct unwind_place place, uint64_t frame, uint64_t *value) {
    if (place.operations == 0)
        return read_word(state, frame + (uint64_t)(int64_t)place.offset, value);
    uint8_t last = unwinder->operations.items[place.offset + place.operations - 1].atom;
    uint64_t result;
    if (!evaluate(unwinder, state, place, frame, &result))
        return false;
    if (last != DW_OP_stack_value && last != DW_OP_regx)
        return read_word(state, result, value);
    *value = result;
    return true;
}

/* Stacks grow down, so a step that does not go up would never end. */
static bool enter_caller(const struct unwinder *unwinder, struct unwind_state *state,
                         uint64_t stack_pointer, uint64_t return_address) {
    const struct unwind_machine *machine = unwinder->machine;
    uint64_t *own = &state->registers[machine->stack_pointer];
    return_address &= machine->address_bits;
    if (stack_pointer < *own || (stack_pointer == *own && return_address == state->pc))
        return false;
    *own = stack_pointer;
    state->pc = return_address;
    return true;
}

bool unwinder_step(const struct unwinder *unwinder, const struct unwind_rule *rule,
                   struct unwind_state *state) {
    uint8_t link = unwinder->machine->return_address;
    uint64_t frame = state->registers[rule->frame.base] + (uint64_t)(int64_t)rule->frame.offset;
    if (rule->frame.operations && !evaluate(unwinder, state, rule->frame, 0, &frame))
        return false;
    /* A register whose place lies below the copy has been restored already, by an epilogue. */
    uint64_t values[UNWIND_REGISTERS];
    const struct unwind_place *saves = unwinder->saves.items;
    for (size_t i = 0; i < rule->saves; i++) {
        struct unwind_place save = saves[rule->first_save + i];
        values[i] = state->registers[save.target];
        if (!find_saved(unwinder, state, save, frame, &values[i]) && save.target == link)
            return false;
    }
    uint64_t stack_pointer = state->registers[unwinder->machine->stack_pointer];
    for (size_t i = 0; i < rule->saves; i++)
        state->registers[saves[rule->first_save + i].target] = values[i];
    state->registers[unwinder->machine->stack_pointer] = stack_pointer;
    return enter_caller(unwinder, state, frame, state->registers[link]);
}

/* ppc64le chains its frames by the stack pointer, and keeps a return address in the caller's. */
bool unwinder_step_by_frame_pointer(const struct unwinder *unwinder, struct unwind_state *state) {
    const struct unwind_machine *machine = unwinder->machine;
    uint64_t frame = state->registers[machine->frame_pointer];
    uint64_t next;
    uint64_t return_address;
    if (!read_word(state, frame, &next))
        return false;
    if (machine->elf_machine == EM_PPC64)
        return read_word(state, next + 2 * WORD, &return_address) &&
               enter_caller(unwinder, state, next, return_address);
    state->registers[machine->frame_pointer] = next;
    return read_word(state, frame + WORD, &return_address) &&
           enter_caller(unwinder, state, frame + 2 * WORD, return_address);
}

bool unwinder_step_over_word(const struct unwinder *unwinder, struct unwind_state *state) {
    uint64_t stack_pointer = state->registers[unwinder->machine->stack_pointer];
    uint64_t return_address;
    return read_word(state, stack_pointer + WORD, &return_address) &&
           enter_caller(unwinder, state, stack_pointer + 2 * WORD, return_address);
}

void frame_tables_close(struct frame_tables *tables) {
    dwarf_cfi_end(tables->exceptions);
    dwarf_end(tables->dwarf);
}

void unwinder_free(struct unwinder *unwinder) {
    array_free(&unwinder->saves);
    array_free(&unwinder->operations);
}
