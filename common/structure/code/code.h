/* The instructions and loops of one function, from its machine code.
 *
 * A zeroed `struct code` is ready. It owns its arrays, and keeps its memory and what it learnt
 * about callees from one function to the next, so a module must stay until code_free(). Nothing is
 * shared: each thread may work on a `struct code` of its own. A `.cold` part is a function of its
 * own. */
#ifndef STRUCTURE_CODE_CODE_H
#define STRUCTURE_CODE_CODE_H

#include "base/memory.h"
#include "structure/code/module.h"

struct code_function {
    uint64_t address; /* of its first byte, which is its entry */
    uint64_t size;
    uint64_t lsda; /* the address of its exception table, from its FDE; 0 if none or unknown */
};

struct code_loop {
    uint64_t header; /* the address of its entry; the lowest, if it has several */
    uint32_t parent; /* lower than the loop's own number; 0 for an outermost loop */
    bool is_irreducible;
};

/* Which of 64 bytes start an instruction. */
struct code_starts {
    uint64_t bits;
    uint32_t before; /* the instructions that start earlier */
};

struct code {
    struct code_function function;
    ARRAY(struct instruction) instructions; /* by address, from the entry on, without holes */
    bool is_whole;                          /* false if unknown bytes ended `instructions` early */
    ARRAY(struct code_loop) loops; /* by number; item 0 stands for the function and is no loop */
    struct bytes bytes;            /* of the function */
    ARRAY(struct code_starts) starts;
    uint64_t decoded_size;
    struct code_scratch *scratch;
};

/* Fills `instructions`, and leaves no loops. That is enough for the questions below. */
void code_decode(struct code *code, const struct code_module *module,
                 struct code_function function);

/* After code_decode(), fills `loops` and marks the instructions. False, with no loops, if the
 * control flow is not known: a path leads into unknown bytes or the middle of an instruction, or
 * the function is so tangled that the work would not be linear in its size. */
bool code_find_loops(struct code *code, const struct code_module *module);

/* The instruction that holds the byte at `address`, or NULL. */
static inline const struct instruction *code_instruction_at(const struct code *code,
                                                            uint64_t address) {
    uint64_t offset = address - code->function.address;
    if (offset >= code->decoded_size)
        return NULL;
    const struct code_starts *starts = &code->starts.items[offset / 64];
    uint32_t within = (uint32_t)__builtin_popcountll(starts->bits << (63 - offset % 64));
    return &code->instructions.items[starts->before + within - 1];
}

/* Whether an address from a profile fits the code, which tells a rebuilt binary from the measured
 * one. On AArch64 and ppc64le every aligned address fits a sample, so only calls tell. */
enum code_fit {
    CODE_FITS,
    CODE_MISFITS,
    CODE_FIT_UNKNOWN, /* the address is outside the decoded instructions */
};

/* A sample is at the start of an instruction. */
enum code_fit code_fit_sample(const struct code *code, uint64_t address);

/* A call site is the last byte of a call. Given a return address, as from perf or an older
 * profile, subtract 1 first, also to find the function: a call may be its last instruction. */
enum code_fit code_fit_call(const struct code *code, uint64_t address);

void code_free(struct code *code);

#endif
