#include "structure/disassembly.h"

#include "base/lines.h"
#include "base/number.h"
#include "base/program.h"
#include "structure/elf/function_table.h"
#include "structure/gpu/gpu_binary.h"
#include "structure/gpu/gpu_disassembly.h"

#include <inttypes.h>

/* Keeps "mov %rax,%rbx" of "mov    %rax,%rbx", and of a jump's "4f0 <solve(int)+0x40>" only the
 * address, if it stays within the function. */
static void add_instruction(struct disassembly *disassembly, uint64_t address, struct bytes text,
                            const struct function_bounds *function) {
    struct buffer tidy = {0};
    for (struct bytes word; (word = take_word(&text)).size;) {
        uint64_t target;
        buffer_add(&tidy, " ", tidy.count > 0);
        buffer_add(&tidy, word.data, word.size);
        if (parse_unsigned(word, 16, &target) && target >= function->extent.start &&
            target < function->extent.end && bytes_start_with(bytes_trim(text), "<"))
            break;
    }
    disassembly_push(disassembly, address, buffer_bytes(&tidy));
    array_free(&tidy);
}

static bool add_function(struct disassembly *disassembly, const char *path,
                         const struct function_bounds *function, struct error *error) {
    const char *program = getenv("OBJDUMP");
    char *start = format_string("--start-address=0x%" PRIx64, function->extent.start);
    char *stop = format_string("--stop-address=0x%" PRIx64, function->extent.end);
    const char *const words[] = {program && *program ? program : "objdump",
                                 "-d",
                                 "-C",
                                 "-z",
                                 "--no-show-raw-insn",
                                 start,
                                 stop,
                                 "--",
                                 path,
                                 NULL};
    struct buffer output = {0};
    struct buffer remarks = {0};
    bool done = program_run(words[0], words, "it is part of binutils", &output, &remarks, error);
    struct lines lines = lines_over(buffer_bytes(&output));
    for (struct bytes line; done && lines_next(&lines, &line);) {
        struct bytes number;
        uint64_t address;
        if (take_until(&line, ":\t", &number) && parse_unsigned(number, 16, &address))
            add_instruction(disassembly, address, line, function);
    }
    array_free(&output);
    array_free(&remarks);
    free(start);
    free(stop);
    return done || fail_in(error, "%s", path);
}

bool disassembly_add(struct disassembly *disassembly, const char *path, const uint64_t *addresses,
                     size_t count, struct error *error) {
    struct elf_file file = {0};
    if (!elf_file_open(&file, path, error))
        return false;
    if (is_gpu_binary(file.contents)) {
        elf_file_close(&file);
        return gpu_disassembly_add(disassembly, path, addresses, count, error);
    }
    struct symbols symbols = {0};
    struct function_table functions;
    elf_read_symbols(&symbols, SCOPE_FUNCTION, &file, &(struct elf_file){0}, &(struct elf_file){0});
    function_table_open(&functions, &file);
    function_table_add_names(&functions, symbols);
    struct function_bounds function = {0};
    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        if (addresses[i] >= function.extent.end &&
            function_table_find(&functions, addresses[i], &function))
            done = add_function(disassembly, path, &function, error);
    }
    function_table_close(&functions);
    elf_file_close(&file);
    return done;
}

void disassembly_free(struct disassembly *disassembly) {
    array_free(&disassembly->list);
    names_free(&disassembly->texts);
}
