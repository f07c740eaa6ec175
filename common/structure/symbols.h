/* Tables of symbols, from an ELF file or from the list of a Linux kernel. A zeroed table is empty.
 * It owns the names of a kernel, and borrows those of an ELF file. */
#ifndef STRUCTURE_SYMBOLS_H
#define STRUCTURE_SYMBOLS_H

#include "structure/chain.h"
#include "structure/elf_file.h"

struct symbol_name {
    const char *raw;
    char *shown; /* made on first use */
};

struct symbols {
    struct ranges ranges; /* id: the position in `names` */
    ARRAY(struct symbol_name) names;
    struct buffer kernel_text;
};

/* The symbols of non-zero size in the section of that type, for SCOPE_FUNCTION or SCOPE_VARIABLE.
 * Of several at one place the first counts. False if there is no such section. */
bool symbols_read_elf(struct symbols *symbols, const struct elf_file *file, unsigned section_type,
                      enum scope_kind kind);

/* A copy of /proc/kallsyms, plain or compressed with xz. A function reaches to the next one. */
bool symbols_read_kernel(struct symbols *symbols, struct bytes contents, struct error *error);

/* Appends the symbol that covers the address, if any does. */
void symbols_find(struct symbols *symbols, uint64_t address, enum scope_kind kind,
                  struct chain *chain);

void symbols_free(struct symbols *symbols);

/* The name as hpcstruct would show it, which the caller frees. */
char *symbol_demangle(const char *name);

#endif
