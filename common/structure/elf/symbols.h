/* Tables of symbols, from ELF files or from the list of a Linux kernel. A zeroed table is empty. It
 * owns the names of a kernel, and borrows those of an ELF file. */
#ifndef STRUCTURE_ELF_SYMBOLS_H
#define STRUCTURE_ELF_SYMBOLS_H

#include "cct/scope.h"
#include "structure/elf/elf_file.h"

struct symbol_alias {
    uint32_t next; /* one more than the id of another name for the same place, or 0 */
    bool is_weak;
};

struct symbols {
    struct ranges ranges;      /* id: the position in `names` */
    ARRAY(const char *) names; /* as they are linked */
    ARRAY(uint64_t) entries;   /* of each of those, also of the aliases that settling drops */
    ARRAY(struct symbol_alias) aliases; /* likewise, for those of ELF files */
    struct buffer kernel_text;
};

void symbols_add(struct symbols *symbols, uint64_t start, uint64_t end, const char *name);

/* Adds the symbols in the section of that type, for SCOPE_FUNCTION or SCOPE_VARIABLE. False if
 * there is no such section. */
bool symbols_add_elf(struct symbols *symbols, const struct elf_file *file, unsigned section_type,
                     enum scope_kind kind);

/* After the last addition. Of several names for one place the longest stays, as in hpcstruct. A
 * function without a size reaches to the next symbol, or to the end of its section in `code`. */
void symbols_settle(struct symbols *symbols, const struct ranges *code);

/* A copy of /proc/kallsyms, plain or compressed with xz. A function reaches to the next one. */
bool symbols_read_kernel(struct symbols *symbols, struct bytes contents, struct error *error);

/* Whether the end of a settled symbol is only a guess. */
static inline bool symbol_lacks_size(const struct range *symbol) {
    return symbol->precedence == UINT32_MAX;
}

/* Whether a compiler or a linker has given several functions of the source this one body. */
bool symbol_is_folded(const struct symbols *symbols, const struct range *symbol);

void symbols_free(struct symbols *symbols);

/* The name as hpcstruct would show it, which the caller frees. */
char *symbol_demangle(const char *name);

#endif
