/* Decodes the length of a machine instruction and where control goes after it, for x86-64, AArch64
 * and ppc64le on any host. These are pure functions on bytes.
 *
 * The decoder is our own because finding loops needs no more than this, and the libraries do not
 * fit: Capstone 4 rejects valid AVX-512, conda-forge has no Zydis for those who build without
 * root, and both spend most of their time on operands. */
#ifndef STRUCTURE_CODE_INSTRUCTION_H
#define STRUCTURE_CODE_INSTRUCTION_H

#include "base/bytes.h"

enum architecture {
    ARCHITECTURE_X86_64,
    ARCHITECTURE_AARCH64,
    ARCHITECTURE_PPC64LE,
};

/* Callers in its own module enter a function of ppc64le this far in, past the set-up of the TOC. */
enum {
    LOCAL_ENTRY_OFFSET = 8
};

enum instruction_kind {
    INSTRUCTION_PLAIN,
    INSTRUCTION_NOP,
    INSTRUCTION_CALL,          /* of `target` */
    INSTRUCTION_INDIRECT_CALL, /* `target` is the address of the pointer if that is fixed, else 0 */
    INSTRUCTION_JUMP,          /* to `target` */
    INSTRUCTION_BRANCH,        /* to `target`, or on to the next instruction */
    INSTRUCTION_INDIRECT_JUMP, /* `target` as for an indirect call */
    INSTRUCTION_RETURN,
    INSTRUCTION_CONDITIONAL_RETURN, /* leaves the function, or goes on to the next instruction */
    INSTRUCTION_TRAP,               /* hlt, ud2, int3, brk, trap: ends a path */
};

struct instruction {
    uint64_t address;
    uint64_t target;
    uint8_t length;
    uint8_t kind; /* enum instruction_kind */
    /* The rest is set by code_find_loops(). */
    bool is_gap;        /* no path from the function's entry leads here */
    uint8_t loops_left; /* a branch is an exit of this many loops, from `loop` outward */
    uint32_t loop;      /* the innermost one, or 0 */
};

/* Decodes the instruction that `bytes` begin with. False if it is unknown or cut off. */
bool instruction_decode(enum architecture architecture, struct bytes bytes, uint64_t address,
                        struct instruction *instruction);

static inline bool instruction_is_call(const struct instruction *instruction) {
    return instruction->kind == INSTRUCTION_CALL || instruction->kind == INSTRUCTION_INDIRECT_CALL;
}

/* Whether `target` is where it goes. */
static inline bool instruction_is_direct(const struct instruction *instruction) {
    return instruction->kind == INSTRUCTION_CALL || instruction->kind == INSTRUCTION_JUMP ||
           instruction->kind == INSTRUCTION_BRANCH;
}

static inline bool instruction_is_conditional(const struct instruction *instruction) {
    return instruction->kind == INSTRUCTION_BRANCH ||
           instruction->kind == INSTRUCTION_CONDITIONAL_RETURN;
}

/* Whether control can go on to the next instruction, given that calls return. */
static inline bool instruction_goes_on(const struct instruction *instruction) {
    return instruction->kind != INSTRUCTION_JUMP &&
           instruction->kind != INSTRUCTION_INDIRECT_JUMP &&
           instruction->kind != INSTRUCTION_RETURN && instruction->kind != INSTRUCTION_TRAP;
}

#endif
