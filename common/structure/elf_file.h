/* An ELF file that is mapped and holds no descriptor, and the search for the files that its debug
 * information was moved to. Only the local file system is searched. A zeroed file is closed. */
#ifndef STRUCTURE_ELF_FILE_H
#define STRUCTURE_ELF_FILE_H

#include "structure/paths.h"
#include "structure/ranges.h"

#include <elfutils/libdw.h>
#include <gelf.h>

struct elf_file {
    char *path;
    Elf *elf;
    struct bytes contents;
    GElf_Ehdr header;
    Dwarf *dwarf; /* NULL until elf_file_open_dwarf() */
};

/* Errors name the file. */
bool elf_file_open(struct elf_file *file, const char *path, struct error *error);
void elf_file_close(struct elf_file *file);

bool elf_file_has_dwarf(const struct elf_file *file);
bool elf_file_open_dwarf(struct elf_file *file, struct error *error);

/* The sections that hold instructions, by the addresses that profiles use; settled. */
void elf_file_list_code(const struct elf_file *file, struct ranges *code);

uint64_t elf_file_symbol_address(const struct elf_file *file, const GElf_Sym *symbol);

/* Opens the separate debug file that the build id or the debug link names, if it is the one that
 * was made from this file. */
bool elf_file_find_debug(const struct elf_file *file, const struct path_rules *rules,
                         struct elf_file *debug);

/* Opens and attaches the file that dwz moved shared DWARF to. True also if none is needed. */
bool elf_file_attach_shared(const struct elf_file *file, const struct path_rules *rules,
                            struct elf_file *shared, struct error *error);

#endif
