#include "structure/landing.h"

enum {
    MOST_PADDING = 64,
};

static bool is_padding(const struct instruction *instruction) {
    return instruction->kind == INSTRUCTION_NOP || instruction->kind == INSTRUCTION_TRAP;
}

/* Decoding goes from the entry to the end, and so can lose step with the processor at data between
 * the instructions, or where a branch skips a prefix, as old releases of glibc do with `lock`. */
static bool is_in_step(const struct code *code) {
    for (size_t i = 0; code->is_whole && i < code->instructions.count; i++) {
        const struct instruction *instruction = &code->instructions.items[i];
        if (instruction_is_direct(instruction) &&
            code_fit_sample(code, instruction->target) == CODE_MISFITS)
            return false;
    }
    return code->is_whole;
}

static enum landing find_landing(const struct code *code, uint64_t address) {
    const struct instruction *instruction = code_instruction_at(code, address);
    if (!instruction)
        return LANDING_UNKNOWN;
    if (address == code->function.address || code_fit_call(code, address) == CODE_FITS ||
        code_fit_call(code, address - 1) == CODE_FITS)
        return LANDING_CALL;
    if (code_fit_sample(code, address) == CODE_FITS)
        return LANDING_START;
    return LANDING_INSIDE;
}

/* Whether only padding lies between the function before the address and the one after it. */
static bool lies_in_padding(const struct function_table *table, uint64_t address) {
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

/* ppc64le has a second entry within each function. */
static void compare_entry(const struct function_table *table, struct site_statement *statement) {
    struct function_bounds function;
    uint64_t entry = statement->entry;
    if (!entry)
        return;
    uint64_t slack = table->file->header.e_machine == EM_PPC64 ? LOCAL_ENTRY_OFFSET : 0;
    statement->has_displaced_entry =
        function_table_find(table, entry, &function)
            ? !function.is_stub && entry - function.extent.start > slack
            : lies_in_padding(table, entry);
}

static void compare_statements(const struct code *code, struct site_statement *statement) {
    for (size_t i = 0; i < statement->count; i++) {
        if (code_fit_sample(code, statement->ranges[i].start) != CODE_MISFITS)
            continue;
        if (i == 0)
            statement->is_displaced = true;
        else
            statement->has_displaced_neighbor = true;
    }
}

static bool raises_doubt(const struct site *site) {
    return site->landing == LANDING_INSIDE || (site->is_call && site->landing != LANDING_CALL) ||
           site->statement.is_displaced || site->statement.has_displaced_neighbor;
}

void land_in_function(const struct function_table *table, const struct function_bounds *function,
                      const struct code *code, struct site_span sites) {
    bool has_doubt = false;
    for (size_t i = 0; i < sites.count; i++) {
        struct site *site = sites.items[i];
        site->function = function->extent.start;
        site->is_in_signal_frame = function->extent.is_signal_frame;
        site->landing = find_landing(code, site->address);
        compare_entry(table, &site->statement);
        compare_statements(code, &site->statement);
        has_doubt |= raises_doubt(site);
    }
    if (!has_doubt || is_in_step(code))
        return;
    for (size_t i = 0; i < sites.count; i++) {
        struct site *site = sites.items[i];
        site->landing = LANDING_UNKNOWN;
        site->statement.is_displaced = site->statement.has_displaced_neighbor = false;
    }
}

void land_outside_functions(const struct function_table *table, struct site *site) {
    const struct ranges *code = &table->file->code;
    if (code->count && site->address &&
        (!ranges_find(code, site->address) || lies_in_padding(table, site->address)))
        site->landing = LANDING_NO_CODE;
    compare_entry(table, &site->statement);
}
