#include "structure/dwarf/split_files.h"

#include "base/file.h"
#include "structure/elf/debug_files.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

static const char *text_of(Dwarf_Die *unit, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(unit, name, &attribute));
}

/* Beside the file that names it, and in the directory of the compilation. */
static void add_paths(const char *directory, Dwarf_Die *unit, struct string_list *paths) {
    const char *name = text_of(unit, DW_AT_dwo_name);
    if (!name && !(name = text_of(unit, DW_AT_GNU_dwo_name)))
        return;
    array_push(paths, path_join(directory, name));
    if (*name == '/' || !text_of(unit, DW_AT_comp_dir))
        return;
    char *compiled_in = path_join(directory, text_of(unit, DW_AT_comp_dir));
    array_push(paths, path_join(compiled_in, name));
    free(compiled_in);
}

/* Split units keep their addresses in .debug_addr. Looking for it first spares unpacking the DWARF
 * of system libraries. */
static void list_units(const struct elf_file *file, struct string_list *paths) {
    if (!elf_file_section(file, ".debug_addr"))
        return;
    char *directory = elf_file_directory(file);
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
        add_paths(directory, &unit, paths);
    dwarf_end(dwarf);
    free(directory);
}

void split_files_list(const char *binary, struct string_list *paths) {
    struct elf_file file = {0};
    struct elf_file debug = {0};
    struct error unusable;
    if (!path_is_file(binary) || !elf_file_open(&file, binary, &unusable))
        return;
    if (elf_file_has_dwarf(&file))
        list_units(&file, paths);
    else if (debug_file_find(&file, &(struct path_rules){0}, &debug, &unusable) && debug.elf)
        list_units(&debug, paths);
    elf_file_close(&debug);
    elf_file_close(&file);
}
