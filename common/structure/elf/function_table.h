/* Where the functions of an ELF file start and end, and what they are called: by its symbols, its
 * PLT and its unwind table. The table borrows the files, and must not move. Once it is open it is
 * safe from several threads. */
#ifndef STRUCTURE_ELF_FUNCTION_TABLE_H
#define STRUCTURE_ELF_FUNCTION_TABLE_H

#include "structure/code/module.h"
#include "structure/elf/symbols.h"
#include "structure/elf/unwind_table.h"

struct function_bounds {
    struct unwind_entry extent;
    const char *name; /* as it is linked; NULL if it has none */
    bool is_stub;     /* of the PLT, and named after what it leads to */
};

struct function_table {
    const struct elf_file *file;
    struct symbols symbols;
    struct symbols slots; /* of the GOT, named after the functions that they will point to */
    struct unwind_table unwind_table;
    ARRAY(uint64_t) entry_bits; /* set, by its hash, for each address that one of those starts at */
    bool is_decodable;          /* whether `code` knows the architecture */
    struct code_module code;
};

/* Reads the full symbol table of the file or of the file that it was moved to; or else the dynamic
 * symbols and those in `unpacked`. The last two files may be closed. */
void elf_read_symbols(struct symbols *symbols, enum scope_kind kind, const struct elf_file *file,
                      const struct elf_file *debug_file, const struct elf_file *unpacked);

void function_table_open(struct function_table *table, const struct elf_file *file);

/* Takes over the settled symbols of the file's functions. Without them no function has a name. */
void function_table_add_names(struct function_table *table, struct symbols symbols);

/* False if no function is known to cover the address. */
bool function_table_find(const struct function_table *table, uint64_t address,
                         struct function_bounds *function);

void function_table_close(struct function_table *table);

#endif
