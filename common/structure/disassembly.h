/* The instructions of a function as text. objdump gives that, or the program that $OBJDUMP names,
 * for a binary of another architecture. A zeroed list is empty; it owns its texts. */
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

void disassembly_free(struct disassembly *disassembly);

#endif
