/* The search for the files that a binary's symbols and debug information were moved to. Only the
 * local file system is searched. Each function leaves its result closed if there is no such file,
 * and fails if there should be one that cannot be used. */
#ifndef STRUCTURE_ELF_DEBUG_FILES_H
#define STRUCTURE_ELF_DEBUG_FILES_H

#include "structure/elf/elf_file.h"
#include "structure/paths.h"

/* The separate debug file that the build id or the debug link names. */
bool debug_file_find(const struct elf_file *file, const struct path_rules *rules,
                     struct elf_file *debug, struct error *error);

/* The file that dwz moved shared DWARF to. */
bool debug_file_find_shared(const struct elf_file *file, const struct path_rules *rules,
                            struct elf_file *shared, struct error *error);

/* The path of the binary's package of split DWARF, which the caller frees; or NULL. */
char *debug_file_find_package(const struct elf_file *file);

/* The file of function symbols that Fedora and its kin pack into the section .gnu_debugdata. */
bool debug_file_unpack_symbols(const struct elf_file *file, struct elf_file *unpacked,
                               struct error *error);

#endif
