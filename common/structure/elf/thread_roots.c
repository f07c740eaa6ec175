#include "structure/elf/thread_roots.h"

#include "base/text.h"
#include "structure/elf/unwind_table.h"

enum {
    MOST_ALIGNMENT = 64,
    ENTRY_CODE_SIZE = 64, /* of a _start that has neither a symbol nor an unwind entry */
};

bool name_is_thread_root(const char *name) {
    static const char *const roots[] = {
        "main",         "_start",   "__libc_start_main", "__libc_start_call_main", "clone",
        "start_thread", "clone3",   "_dl_start_user",    "__libc_start_main_impl", "__clone",
        "thread_start", "__clone3", "runtime.goexit",    "runtime.goexit.abi0"};
    return text_find(roots, LENGTH(roots), name) >= 0;
}

static void add_root(struct ranges *roots, uint64_t start, uint64_t end) {
    array_push(roots, (struct range){start, end, 0, 0});
}

/* glibc calls main() and a thread's function from two functions that stripping leaves nameless.
 * Each lies directly before one that it exports. */
static void add_function_before(const struct elf_file *file, uint64_t address,
                                struct ranges *roots) {
    struct unwind_table table = {0};
    struct unwind_entry entry;
    unwind_table_open(&table, file);
    for (uint64_t distance = 1; distance <= MOST_ALIGNMENT; distance++) {
        if (unwind_table_find(&table, address - distance, &entry)) {
            add_root(roots, entry.start, entry.end);
            break;
        }
    }
    unwind_table_close(&table);
}

/* A look at the first letters spares most names the comparisons. */
static bool may_be_wanted(const char *name) {
    return name[0] == '_' ? name[1] != 'Z' : name[0] && strchr("cmprst", name[0]);
}

static void add_named_roots(const struct elf_file *file, const struct elf_section *section,
                            struct ranges *roots) {
    Elf_Data *table = elf_getdata(section->handle, NULL);
    GElf_Sym symbol;
    for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
        if (symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) == STT_OBJECT)
            continue;
        const char *name = elf_strptr(file->elf, section->header.sh_link, symbol.st_name);
        if (!name || !may_be_wanted(name))
            continue;
        uint64_t start = elf_file_symbol_address(file, &symbol);
        if (name_is_thread_root(name))
            add_root(roots, start, start + symbol.st_size);
        if (section->header.sh_type == SHT_DYNSYM && elf_file_section(file, ".gnu.version_d") &&
            (strcmp(name, "__libc_start_main") == 0 || strcmp(name, "pthread_create") == 0))
            add_function_before(file, start, roots);
    }
}

void thread_roots_find(const struct elf_file *file, struct ranges *roots) {
    for (size_t i = 0; i < file->sections.count; i++) {
        const struct elf_section *section = &file->sections.items[i];
        if (section->header.sh_type == SHT_SYMTAB || section->header.sh_type == SHT_DYNSYM)
            add_named_roots(file, section, roots);
    }
    /* The dynamic loader is the one library with an entry that matters. */
    if (file->header.e_entry && !elf_file_section(file, ".interp") &&
        !elf_file_section(file, ".init"))
        add_root(roots, file->header.e_entry, file->header.e_entry + ENTRY_CODE_SIZE);
    ranges_flatten(roots);
}
