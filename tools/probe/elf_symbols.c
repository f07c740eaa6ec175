#include "elf_symbols.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Addresses that belong to a symbol or to a compilation unit. */
struct code_span {
    uint64_t start, end;
    const char *name;
    Dwarf_Off unit;
    const char *object_source; /* a static function's source file, as the symbol table has it */
    bool shares_name, shares_source; /* with another function; the second means both */
};

struct code_spans {
    struct code_span *items;
    size_t count, capacity;
};

struct elf_symbols {
    struct elf_symbols *next;
    struct loaded_module *module;
    Elf *elf, *debug_elf;
    Dwarf *dwarf;
    struct code_spans functions, units;
    bool knows_namesakes;
};

static struct elf_symbols *all_symbols;
static jmp_buf out_of_memory;

static void spans_add(struct code_spans *spans, struct code_span span) {
    if (spans->count == spans->capacity) {
        size_t capacity = spans->capacity * 2 + 64;
        struct code_span *items = realloc(spans->items, capacity * sizeof *items);
        if (!items)
            return;
        spans->items = items;
        spans->capacity = capacity;
    }
    spans->items[spans->count++] = span;
}

/* Of several names for one address the last is found, so the shortest goes last. */
static int compare_spans(const void *first, const void *second) {
    const struct code_span *a = first, *b = second;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (!a->name)
        return 0;
    size_t a_length = strlen(a->name), b_length = strlen(b->name);
    return a_length == b_length ? strcmp(b->name, a->name) : a_length > b_length ? -1 : 1;
}

static void spans_sort(struct code_spans *spans) {
    if (spans->count)
        qsort(spans->items, spans->count, sizeof *spans->items, compare_spans);
}

static const struct code_span *spans_find(const struct code_spans *spans, uint64_t address) {
    size_t low = 0, high = spans->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < spans->items[low - 1].end ? &spans->items[low - 1] : NULL;
}

/* Keeps no descriptor, which the program might close or need. */
static Elf *open_elf(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (elf && elf_cntl(elf, ELF_C_FDREAD) != 0) {
        elf_end(elf);
        elf = NULL;
    }
    close(descriptor);
    return elf;
}

static struct bytes build_id(Elf *elf) {
    const void *id = NULL;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &id) : 0;
    return (struct bytes){id, size > 0 ? (size_t)size : 0};
}

static Elf *open_if_same_build(const char *path, struct bytes id) {
    Elf *elf = open_elf(path);
    struct bytes found = build_id(elf);
    if (found.size == id.size && memcmp(found.data, id.data, id.size) == 0)
        return elf;
    elf_end(elf);
    return NULL;
}

/* Where gdb looks: by build id, then by the debug link beside the module. */
static Elf *open_debug_file(Elf *elf, const char *module_path) {
    struct bytes id = build_id(elf);
    if (id.size == 0 || id.size > 64)
        return NULL;
    char hex[129], path[2 * PATH_MAX], directory[PATH_MAX];
    for (size_t i = 0; i < id.size; i++)
        snprintf(hex + 2 * i, 3, "%02x", id.data[i]);
    snprintf(path, sizeof path, "/usr/lib/debug/.build-id/%.2s/%s.debug", hex, hex + 2);
    Elf *found = open_if_same_build(path, id);
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
    if (found || !link || !realpath(module_path, directory))
        return found;
    *strrchr(directory, '/') = '\0';
    for (int is_hidden = 0; is_hidden < 2 && !found; is_hidden++) {
        snprintf(path, sizeof path, "%s/%s%s", directory, is_hidden ? ".debug/" : "", link);
        found = open_if_same_build(path, id);
    }
    return found;
}

/* Undefined symbols with a value count too: that is the address of a library's function as a
 * position-dependent program knows it. */
static void add_functions(struct code_spans *functions, Elf *elf) {
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        const char *source = NULL;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (!name || !*name)
                name = NULL;
            if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
                source = name;
            if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_value || !name)
                continue;
            bool is_static = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
            spans_add(functions, (struct code_span){.start = symbol.st_value,
                                                    .end = symbol.st_value + 1,
                                                    .name = name,
                                                    .object_source = is_static ? source : NULL});
        }
    }
}

/* Not from .debug_aranges, which clang leaves out. */
static void add_units(struct code_spans *units, Dwarf *dwarf) {
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
            if (start && start < end)
                spans_add(units, (struct code_span){
                                     .start = start, .end = end, .unit = dwarf_dieoffset(&die)});
        }
    }
}

/* libdw's own handler would end the program. */
__attribute__((noreturn)) static void give_up_on_lines(void) {
    longjmp(out_of_memory, 1);
}

static bool is_unchanged(const struct loaded_module *module) {
    struct stat now;
    return stat(module->path, &now) == 0 && now.st_ino == module->identity.st_ino &&
           now.st_mtim.tv_sec == module->identity.st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == module->identity.st_mtim.tv_nsec;
}

static void load(struct loaded_module *module) {
    struct elf_symbols *symbols = calloc(1, sizeof *symbols);
    if (!symbols)
        return;
    *symbols = (struct elf_symbols){.next = all_symbols, .module = module};
    all_symbols = symbols;
    module->symbols = symbols;
    elf_version(EV_CURRENT);
    if (!is_unchanged(module) || !(symbols->elf = open_elf(module->path)))
        return;
    symbols->dwarf = dwarf_begin_elf(symbols->elf, DWARF_C_READ, NULL);
    if (!symbols->dwarf && (symbols->debug_elf = open_debug_file(symbols->elf, module->path)))
        symbols->dwarf = dwarf_begin_elf(symbols->debug_elf, DWARF_C_READ, NULL);
    add_functions(&symbols->functions, symbols->elf);
    add_functions(&symbols->functions, symbols->debug_elf);
    spans_sort(&symbols->functions);
    if (symbols->dwarf) {
        dwarf_new_oom_handler(symbols->dwarf, give_up_on_lines);
        add_units(&symbols->units, symbols->dwarf);
        spans_sort(&symbols->units);
    }
}

static void find_line(const struct elf_symbols *symbols, uint64_t address,
                      struct elf_function *symbol) {
    const struct code_span *span = symbols->dwarf ? spans_find(&symbols->units, address) : NULL;
    Dwarf_Die unit;
    if (!span || !dwarf_offdie(symbols->dwarf, span->unit, &unit))
        return;
    Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
    if (!line || dwarf_lineno(line, &symbol->line) != 0)
        return;
    symbol->file = dwarf_linesrc(line, NULL, NULL);
    Dwarf_Attribute attribute;
    if (symbol->file && symbol->file[0] != '/')
        symbol->directory = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
}

size_t symbol_bare_length(const char *name) {
    return 1 + strcspn(name + 1, "@.");
}

/* The compiler's copies and parts of a function have its name too, but the hooks never name them.
 */
static bool is_clone(const char *name) {
    return strstr(name, ".cold") || strstr(name, ".part.") || strstr(name, ".isra.") ||
           strstr(name, ".constprop.");
}

static int compare_bare_names(const struct code_span *a, const struct code_span *b) {
    size_t a_length = symbol_bare_length(a->name);
    size_t b_length = symbol_bare_length(b->name);
    if (a_length != b_length)
        return a_length < b_length ? -1 : 1;
    return memcmp(a->name, b->name, a_length);
}

static int compare_names_and_sources(const void *first, const void *second) {
    const struct code_span *a = first, *b = second;
    int order = compare_bare_names(a, b);
    if (order)
        return order;
    return strcmp(a->object_source ? a->object_source : "",
                  b->object_source ? b->object_source : "");
}

/* From the whole table, so that a function's label does not depend on what else a rank calls. */
static void mark_namesakes(struct code_spans *functions) {
    qsort(functions->items, functions->count, sizeof *functions->items, compare_names_and_sources);
    struct code_span *previous = NULL;
    for (size_t i = 0; i < functions->count; i++) {
        struct code_span *span = &functions->items[i];
        if (is_clone(span->name))
            continue;
        bool is_namesake = previous && compare_bare_names(previous, span) == 0;
        if (is_namesake && previous->start != span->start) {
            previous->shares_name = true;
            span->shares_name = true;
            span->shares_source = compare_names_and_sources(previous, span) == 0;
            previous->shares_source |= span->shares_source;
        }
        previous = span;
    }
    spans_sort(functions);
}

static void tell_from_namesakes(struct elf_symbols *symbols, uint64_t address,
                                struct elf_function *symbol) {
    if (!symbols->knows_namesakes)
        mark_namesakes(&symbols->functions);
    symbols->knows_namesakes = true;
    const struct code_span *span = spans_find(&symbols->functions, address);
    bool has_own_source = span->shares_name && span->object_source && !span->shares_source;
    *symbol = (struct elf_function){.name = span->name,
                                    .file = has_own_source ? span->object_source : NULL,
                                    .is_ambiguous = span->shares_name && !has_own_source};
}

struct elf_function symbols_find(struct loaded_module *module, uintptr_t address) {
    if (setjmp(out_of_memory))
        module->symbols->dwarf = NULL;
    if (!module->symbols)
        load(module);
    struct elf_function symbol = {0};
    if (module->symbols) {
        const struct code_span *function = spans_find(&module->symbols->functions, address);
        symbol.name = function ? function->name : NULL;
        find_line(module->symbols, address, &symbol);
        if (function && (!symbol.file || symbol.line <= 0))
            tell_from_namesakes(module->symbols, address, &symbol);
    }
    return symbol;
}

void symbols_abandon(void) {
    for (struct elf_symbols *symbols = all_symbols; symbols; symbols = symbols->next)
        symbols->module->symbols = NULL;
}
