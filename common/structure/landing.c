#include "structure/landing.h"

static bool is_padding(const struct instruction *instruction) {
    return instruction->kind == INSTRUCTION_NOP || instruction->kind == INSTRUCTION_TRAP;
}

static enum landing find_landing(const struct code *code, uint64_t address) {
    const struct instruction *instruction = code_instruction_at(code, address);
    /* In a function with bytes that are no instructions, what was decoded may be data too. */
    if (!instruction || !code->is_whole)
        return LANDING_UNKNOWN;
    if (address == code->function.address || code_fit_call(code, address) == CODE_FITS ||
        code_fit_call(code, address - 1) == CODE_FITS)
        return LANDING_CALL;
    if (code_fit_sample(code, address) == CODE_FITS)
        return LANDING_START;
    return address + 1 == instruction->address + instruction->length ? LANDING_END : LANDING_INSIDE;
}

static bool starts_function(const struct function_table *table, uint64_t address) {
    struct function_bounds function;
    return function_table_find(table, address, &function) &&
           (function.extent.start == address || function.is_stub);
}

static bool splits_instruction(const struct code *code, uint64_t address) {
    return code->is_whole && code_fit_sample(code, address) == CODE_MISFITS;
}

static void compare_entry(const struct function_table *table, struct site_statement *statement) {
    statement->is_displaced = statement->entry && !starts_function(table, statement->entry);
}

void land_in_function(const struct function_table *table, const struct function_bounds *function,
                      const struct code *code, struct site *site) {
    site->function = function->extent.start;
    site->is_in_signal_frame = function->extent.is_signal_frame;
    site->landing = find_landing(code, site->address);
    struct site_statement *statement = &site->statement;
    compare_entry(table, statement);
    for (size_t i = 0; i < statement->count; i++) {
        if (splits_instruction(code, statement->ranges[i].start))
            *(i == 0 ? &statement->is_displaced : &statement->has_displaced_neighbor) = true;
    }
}

/* Whether only padding lies between the function before the address and the one after it. */
static bool lies_in_padding(const struct function_table *table, uint64_t address) {
    enum {
        MOST_PADDING = 64
    };
    struct function_bounds before;
    size_t distance = 1;
    while (distance < MOST_PADDING && !function_table_find(table, address - distance, &before))
        distance++;
    if (distance == MOST_PADDING || !table->is_decodable)
        return false;
    struct instruction instruction;
    for (uint64_t at = before.extent.end; at <= address; at += instruction.length) {
        if (!instruction_decode(table->code.architecture, elf_file_bytes_at(table->file, at), at,
                                &instruction) ||
            !is_padding(&instruction))
            return false;
    }
    return true;
}

void land_outside_functions(const struct function_table *table, struct site *site) {
    const struct ranges *code = &table->file->code;
    if (code->count && site->address &&
        (!ranges_find(code, site->address) || lies_in_padding(table, site->address)))
        site->landing = LANDING_NO_CODE;
    compare_entry(table, &site->statement);
}
