/* Prints what structure/code/ makes of an ELF file. Addresses are in hexadecimal.
 *
 *   list-code decode FILE     "ADDRESS LENGTH KIND TARGET" for each address on standard input
 *   list-code operations FILE "ADDRESS OPERATION BITS" for each
 *   list-code fit FILE        "ADDRESS SAMPLE CALL" for each: how it fits as either
 *   list-code loops FILE      for each function "function ADDRESS NAME known|unknown", then
 *                             "loop NUMBER PARENT HEADER reducible|irreducible" for each loop, and
 *                             "ADDRESS KIND LOOP LOOPS_LEFT reached|gap" for each instruction
 *   list-code count FILE      how many functions, instructions and loops it has
 */
#include "../unit/check.h"

#include "structure/code/code.h"
#include "structure/code/operation.h"
#include "structure/elf/function_table.h"

#include <inttypes.h>

static const char *const kinds[] = {
    [INSTRUCTION_PLAIN] = "plain",
    [INSTRUCTION_NOP] = "nop",
    [INSTRUCTION_CALL] = "call",
    [INSTRUCTION_INDIRECT_CALL] = "indirect-call",
    [INSTRUCTION_JUMP] = "jump",
    [INSTRUCTION_BRANCH] = "branch",
    [INSTRUCTION_INDIRECT_JUMP] = "indirect-jump",
    [INSTRUCTION_RETURN] = "return",
    [INSTRUCTION_CONDITIONAL_RETURN] = "conditional-return",
    [INSTRUCTION_TRAP] = "trap",
};

static bool read_address(uint64_t *address) {
    char line[200];
    if (!fgets(line, sizeof line, stdin))
        return false;
    *address = strtoull(line, NULL, 16);
    return true;
}

static void print_decoded(const struct function_table *table) {
    for (uint64_t address; read_address(&address);) {
        struct instruction decoded;
        struct bytes bytes = elf_file_bytes_at(table->file, address);
        if (instruction_decode(table->code.architecture, bytes, address, &decoded))
            printf("%" PRIx64 " %d %s %" PRIx64 "\n", address, decoded.length, kinds[decoded.kind],
                   decoded.target);
        else
            printf("%" PRIx64 " unknown\n", address);
    }
}

static void print_operations(const struct function_table *table) {
    static const char *const names[] = {
        [OPERATION_OTHER] = "other",
        [OPERATION_GATHER] = "gather",
        [OPERATION_INTEGER_DIVIDE] = "integer-divide",
        [OPERATION_INTEGER_VECTOR] = "integer",
        [OPERATION_ADD] = "add",
        [OPERATION_MULTIPLY] = "multiply",
        [OPERATION_MULTIPLY_ADD] = "multiply-add",
        [OPERATION_DIVIDE] = "divide",
        [OPERATION_ESTIMATE] = "estimate",
        [OPERATION_MIN_MAX] = "min-max",
        [OPERATION_ORDERED_SUM] = "ordered-sum",
    };
    for (uint64_t address; read_address(&address);) {
        struct operation operation = instruction_operation(table->code.architecture,
                                                           elf_file_bytes_at(table->file, address));
        printf("%" PRIx64 " %s %d\n", address, names[operation.kind], operation.bits);
    }
}

static void decode(struct code *code, const struct function_table *table,
                   const struct unwind_entry *extent) {
    code_decode(code, &table->code,
                (struct code_function){extent->start, extent->end - extent->start, extent->lsda});
}

static void print_fits(struct code *code, const struct function_table *table) {
    static const char *const fits[] = {
        [CODE_FITS] = "fits", [CODE_MISFITS] = "misfits", [CODE_FIT_UNKNOWN] = "unknown"};
    for (uint64_t address; read_address(&address);) {
        struct function_bounds function;
        CHECK(function_table_find(table, address, &function));
        decode(code, table, &function.extent);
        printf("%" PRIx64 " %s %s\n", address, fits[code_fit_sample(code, address)],
               fits[code_fit_call(code, address)]);
    }
}

static void print_function(const struct code *code, const char *name, bool is_known) {
    printf("function %" PRIx64 " %s %s\n", code->function.address, name ? name : "-",
           is_known ? "known" : "unknown");
    for (size_t i = 1; i < code->loops.count; i++) {
        const struct code_loop *loop = &code->loops.items[i];
        printf("loop %zu %u %" PRIx64 " %s\n", i, loop->parent, loop->header,
               loop->is_irreducible ? "irreducible" : "reducible");
    }
    for (size_t i = 0; i < code->instructions.count; i++) {
        const struct instruction *instruction = &code->instructions.items[i];
        printf("%" PRIx64 " %s %u %d %s\n", instruction->address, kinds[instruction->kind],
               instruction->loop, instruction->loops_left, instruction->is_gap ? "gap" : "reached");
    }
}

static void analyse_all(struct code *code, const struct function_table *table, bool prints) {
    size_t functions = 0, unknown = 0, instructions = 0, loops = 0;
    for (size_t i = 0; i < table->file->sections.count; i++) {
        const GElf_Shdr *section = &table->file->sections.items[i].header;
        uint64_t end = section->sh_flags & SHF_EXECINSTR ? section->sh_addr + section->sh_size : 0;
        for (uint64_t address = section->sh_addr; address < end; address++) {
            struct function_bounds function;
            if (!function_table_find(table, address, &function))
                continue;
            decode(code, table, &function.extent);
            bool is_known = code_find_loops(code, &table->code);
            if (prints)
                print_function(code, function.name, is_known);
            functions++;
            unknown += !is_known;
            instructions += code->instructions.count;
            loops += code->loops.count - 1;
            address = function.extent.end - 1;
        }
    }
    if (!prints)
        printf("%zu functions, %zu unknown, %zu instructions, %zu loops\n", functions, unknown,
               instructions, loops);
}

int main(int count, char **arguments) {
    struct elf_file file = {0};
    struct elf_file none = {0};
    struct symbols symbols = {0};
    struct function_table table = {0};
    struct code code = {0};
    struct error error;
    CHECK(count == 3 && elf_file_open(&file, arguments[2], &error));
    elf_read_symbols(&symbols, SCOPE_FUNCTION, &file, &none, &none);
    function_table_open(&table, &file);
    function_table_add_names(&table, symbols);
    CHECK(table.is_decodable);

    if (strcmp(arguments[1], "decode") == 0)
        print_decoded(&table);
    else if (strcmp(arguments[1], "operations") == 0)
        print_operations(&table);
    else if (strcmp(arguments[1], "fit") == 0)
        print_fits(&code, &table);
    else
        analyse_all(&code, &table, strcmp(arguments[1], "loops") == 0);

    code_free(&code);
    function_table_close(&table);
    elf_file_close(&file);
    return 0;
}
