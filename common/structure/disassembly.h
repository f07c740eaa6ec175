/* The instructions of a function as text. objdump gives that, or the program that $OBJDUMP names,
 * for a binary of another architecture; for a GPU, its maker's disassembler. A zeroed list is
 * empty; it owns its texts. */
#ifndef STRUCTURE_DISASSEMBLY_H
#define STRUCTURE_DISASSEMBLY_H

#include "base/names.h"

struct disassembled {
    uint64_t address;
    const char *text;
};

struct disassembly {
    ARRAY(struct disassembled) list;
    struct names texts;
};

/* Appends the instructions of all functions in an ELF file that cover one of the addresses, which
 * rise. Errors name the file. */
bool disassembly_add(struct disassembly *disassembly, const char *path, const uint64_t *addresses,
                     size_t count, struct error *error);

/* Appends one instruction, and keeps a copy of its text. */
static inline void disassembly_push(struct disassembly *disassembly, uint64_t address,
                                    struct bytes text) {
    uint32_t name = names_add_bytes(&disassembly->texts, text);
    array_push(&disassembly->list,
               (struct disassembled){address, names_get(&disassembly->texts, name)});
}

void disassembly_free(struct disassembly *disassembly);

#endif
