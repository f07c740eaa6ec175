#include "structure/binary.h"

#include "base/file.h"
#include "base/message.h"
#include "base/text.h"
#include "structure/debug_info.h"
#include "structure/logical.h"
#include "structure/symbols.h"

#define KERNEL_DIRECTORY "kernel_symbols/"

struct binary {
    char *path, *shared_name;
    bool is_logical, is_kernel, has_read_variables;
    bool is_resting, has_rested;
    struct logical_frames frames;
    struct elf_file file, debug_file, shared_debug_file;
    struct ranges code;
    size_t strays; /* addresses that were looked up and are not in `code` */
    struct debug_info *debug_info;
    struct symbols functions, variables;
};

/* Until 2024 the module is <vmlinux.HOST>, and its file lies where it does today. */
static bool is_old_kernel_name(const char *module) {
    return text_starts_with(module, "<vmlinux") && text_ends_with(module, ">");
}

static bool is_kernel(const char *module) {
    return is_old_kernel_name(module) ||
           text_starts_with(path_lasting_part(module), KERNEL_DIRECTORY);
}

static char *locate(const char *module, const struct path_rules *rules) {
    if (!is_old_kernel_name(module))
        return path_locate(rules, module);
    char *name = format_string(KERNEL_DIRECTORY "%.*s", (int)strlen(module) - 2, module + 1);
    char *path = path_locate(rules, name);
    free(name);
    return path;
}

bool binary_is_expected(const char *module, const struct path_rules *rules) {
    if (is_kernel(module) || path_is_in_measurement(module))
        return true;
    return !rules->is_foreign && module[0] != '<' && module[0] != '[' &&
           !text_starts_with(module, "linux-vdso");
}

bool binary_repeats_a_kernel(const char *measurement, const struct path_rules *rules) {
    char *directory = path_join(measurement, KERNEL_DIRECTORY);
    struct string_list hosts = {0};
    struct error ignored;
    bool is_repeated = false;
    if (rules->measurements.count)
        directory_list(directory, &hosts, &ignored);
    for (size_t i = 0; !is_repeated && i < hosts.count; i++) {
        char *module = format_string(KERNEL_DIRECTORY "%s", hosts.items[i]);
        char *path = path_locate(rules, module);
        is_repeated = path != NULL;
        free(path);
        free(module);
    }
    string_list_free(&hosts);
    free(directory);
    return is_repeated;
}

static bool read_kernel(struct binary *binary, struct error *error) {
    struct mapped_file file;
    bool done = file_map(binary->path, &file, error) &&
                (symbols_read_kernel(&binary->functions, file.bytes, error) ||
                 fail_in(error, "%s", binary->path));
    if (!done)
        symbols_free(&binary->functions);
    file_unmap(&file);
    return done;
}

/* Each process writes a file GENERATOR.SUFFIX of its own. */
static bool read_logical(struct binary *binary, struct bytes contents, struct error *error) {
    const char *base = path_base(binary->path);
    binary->shared_name = format_string("<logical %.*s>", (int)strcspn(base, "."), base);
    return logical_frames_read(&binary->frames, contents, error) ||
           fail_in(error, "%s", binary->path);
}

static void read_symbols(const struct binary *binary, struct symbols *symbols,
                         enum scope_kind kind) {
    if (!symbols_read_elf(symbols, &binary->file, SHT_SYMTAB, kind) &&
        !(binary->debug_file.elf &&
          symbols_read_elf(symbols, &binary->debug_file, SHT_SYMTAB, kind)))
        symbols_read_elf(symbols, &binary->file, SHT_DYNSYM, kind);
}

static bool read_dwarf(struct binary *binary, const struct path_rules *rules, uint64_t limit,
                       struct error *error) {
    struct elf_file *file = &binary->file;
    if (!elf_file_has_dwarf(file)) {
        if (!elf_file_find_debug(file, rules, &binary->debug_file))
            return true;
        file = &binary->debug_file;
        message_note("reading %s", file->path);
    }
    if (!elf_file_has_dwarf(file))
        return true;
    size_t size = binary->file.contents.size + binary->debug_file.contents.size;
    if (size > limit)
        return fail(error, "%s: with its DWARF it has %zuK, more than --dwarf-max-size",
                    binary->path, (size + 1023) / 1024);
    if (!elf_file_open_dwarf(file, error) ||
        !elf_file_attach_shared(file, rules, &binary->shared_debug_file, error))
        return false;
    binary->debug_info = debug_info_create(file->dwarf, &binary->code, !rules->is_foreign);
    return true;
}

static bool read_elf(struct binary *binary, const struct path_rules *rules, uint64_t dwarf_limit,
                     struct error *error) {
    if (!elf_file_open(&binary->file, binary->path, error))
        return false;
    /* The DWARF of these needs relocations, and the symbols of an object file do too. */
    bool is_nvidia = binary->file.header.e_machine == EM_CUDA;
    if (!is_nvidia && binary->file.header.e_type == ET_REL)
        return fail(error, "%s: an object file has no addresses; run hpcstruct", binary->path);
    elf_file_list_code(&binary->file, &binary->code);
    if (!is_nvidia && !read_dwarf(binary, rules, dwarf_limit, error))
        message_warning("%s; only its symbols are used", error->message);
    read_symbols(binary, &binary->functions, SCOPE_FUNCTION);
    return true;
}

static bool read_any(struct binary *binary, const struct path_rules *rules, uint64_t dwarf_limit,
                     struct error *error) {
    struct mapped_file file;
    if (!file_map(binary->path, &file, error))
        return false;
    binary->is_logical = bytes_start_with(file.bytes, LOGICAL_MAGIC);
    bool done = binary->is_logical ? read_logical(binary, file.bytes, error)
                                   : read_elf(binary, rules, dwarf_limit, error);
    file_unmap(&file);
    return done;
}

struct binary *binary_open(const char *module, const struct path_rules *rules,
                           uint64_t dwarf_limit) {
    char *path = locate(module, rules);
    if (!path)
        return NULL;
    struct binary *binary = allocate(1, sizeof *binary);
    binary->path = path;
    message_note("reading %s", binary->path);
    if (is_old_kernel_name(module))
        binary->shared_name = copy_string("<vmlinux>");
    struct error error;
    binary->is_kernel = is_kernel(module);
    if (!(binary->is_kernel ? read_kernel(binary, &error)
                            : read_any(binary, rules, dwarf_limit, &error)))
        message_warning("%s; %s", error.message,
                        binary->is_logical ? "the frames from there on are unknown"
                                           : "its cost is shown by address");
    return binary;
}

const char *binary_shared_name(const struct binary *binary) {
    return binary->shared_name;
}

bool binary_is_logical(const struct binary *binary) {
    return binary->is_logical;
}

bool binary_is_kernel(const struct binary *binary) {
    return binary->is_kernel;
}

bool binary_is_current(const struct binary *binary, const char *module,
                       const struct path_rules *rules) {
    char *path = binary->is_kernel ? locate(module, rules) : NULL;
    bool is_same = !path || strcmp(path, binary->path) == 0;
    free(path);
    return is_same;
}

void binary_rest(struct binary *binary) {
    if (!binary->is_kernel || binary->has_rested || binary->functions.ranges.count == 0)
        return;
    symbols_free(&binary->functions);
    binary->is_resting = binary->has_rested = true;
}

void binary_find_code(struct binary *binary, uint64_t address, struct chain *chain) {
    if (binary->is_logical) {
        logical_frames_find(&binary->frames, address, chain);
        return;
    }
    struct error error;
    if (binary->is_resting && !read_kernel(binary, &error))
        message_warning("%s; its cost is shown by address", error.message);
    binary->is_resting = false;
    binary->strays += binary->code.count && address && !ranges_find(&binary->code, address);
    if (binary->debug_info)
        debug_info_find_functions(binary->debug_info, address, chain);
    if (chain->count == 0)
        symbols_find(&binary->functions, address, SCOPE_FUNCTION, chain);
    if (chain->count && binary->debug_info)
        debug_info_find_line(binary->debug_info, address, chain);
    /* Each host has its kernel at another address. */
    if (chain->count && binary->shared_name)
        chain->items[0].address = 0;
}

void binary_find_variable(struct binary *binary, uint64_t address, struct chain *chain) {
    if (binary->file.elf && !binary->has_read_variables)
        read_symbols(binary, &binary->variables, SCOPE_VARIABLE);
    binary->has_read_variables = true;
    symbols_find(&binary->variables, address, SCOPE_VARIABLE, chain);
}

void binary_finish(const struct binary *binary) {
    if (binary->debug_info && debug_info_is_damaged(binary->debug_info))
        message_warning("%s: part of its DWARF is damaged; symbols are used there", binary->path);
    if (binary->strays)
        message_warning("%s: it has no code at %zu of the sampled addresses; if it is not the "
                        "binary that was measured, its names are wrong: give -R OLD=NEW",
                        binary->path, binary->strays);
}

void binary_free(struct binary *binary) {
    if (binary->debug_info)
        debug_info_free(binary->debug_info);
    symbols_free(&binary->functions);
    symbols_free(&binary->variables);
    logical_frames_free(&binary->frames);
    array_free(&binary->code);
    elf_file_close(&binary->file);
    elf_file_close(&binary->debug_file);
    elf_file_close(&binary->shared_debug_file);
    free(binary->shared_name);
    free(binary->path);
    free(binary);
}
