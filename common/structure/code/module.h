/* What the analysis of machine code asks about the executable or library around a function. All
 * addresses are the file's own virtual addresses, as in its symbol table. */
#ifndef STRUCTURE_CODE_MODULE_H
#define STRUCTURE_CODE_MODULE_H

#include "structure/code/instruction.h"

struct code_module {
    enum architecture architecture;
    void *self; /* passed to the callbacks, which run on the caller's thread */

    /* The file's bytes from `address` to the end of its section or segment, be they code or data;
     * empty if there are none. They must stay valid while the function is analysed. */
    struct bytes (*bytes_at)(void *self, uint64_t address);

    /* The mangled name of the function that starts at `address`, "" if that has no name, or the
     * symbol that a relocation puts into the GOT slot at `address`; else NULL. A suffix from '@' on
     * is ignored. PLT stubs and ppc64le's local entry points need no names: the analysis sees
     * through them. */
    const char *(*name_at)(void *self, uint64_t address);

    /* ppc64le only: the value of r2, which is the address of .got plus 0x8000; 0 if unknown. */
    uint64_t toc;

    /* A GPU has these in place of `architecture` and `name_at`; its calls return, and it has no
     * cold parts. `decode` is as instruction_decode(), and gets the instructions of a function in
     * order. `jump_target`, which may be NULL, gives the targets of an indirect jump by their
     * numbers from 0, and false after the last. */
    bool (*decode)(void *self, struct bytes bytes, struct instruction *instruction);
    bool (*jump_target)(void *self, const struct instruction *jump, size_t number,
                        uint64_t *target);
};

/* The GOT slot that the PLT stub at `address` jumps through, or 0 if that is no stub. */
uint64_t code_stub_slot(const struct code_module *module, uint64_t address);

#endif
