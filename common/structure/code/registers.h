/* Follows the registers along one path of instructions to an indirect jump, far enough to tell
 * where the jump takes its target from. Nothing here owns memory. */
#ifndef STRUCTURE_CODE_REGISTERS_H
#define STRUCTURE_CODE_REGISTERS_H

#include "structure/code/architectures.h"
#include "structure/code/module.h"

/* A number from memory: the one at `address`, or an element of an array that starts there. */
struct loaded {
    uint64_t address; /* 0 if unknown */
    uint32_t count;   /* of the elements, if the path has checked the index; else 0 */
    uint8_t size;     /* 0 if nothing was loaded */
    uint8_t shift;
    bool is_signed, is_indexed;
};

/* address + (loaded << loaded.shift) + something unknown. Each of the three may be absent. */
struct register_value {
    uint64_t address;
    struct loaded loaded;
    bool has_unknown;
};

/* An address that was saved in the stack frame. */
struct spill {
    unsigned base;
    uint64_t offset, address;
};

struct registers {
    const struct code_module *module;
    struct register_value values[REGISTERS];
    struct spill spills[64];      /* by offset; a later one may push out an earlier */
    uint64_t compared_with;       /* in the last comparison */
    uint32_t index_count;         /* the last branch lets only indexes below this pass; else 0 */
    bool has_read_array;          /* since that branch */
    bool is_in_epilogue;          /* since the last branch or call */
    struct register_value target; /* of the last indirect jump */
};

void registers_start(struct registers *registers, const struct code_module *module);

/* `is_taken` says which way the path leaves a conditional branch. */
void registers_step(struct registers *registers, const uint8_t *bytes,
                    const struct instruction *instruction, bool is_taken);

#endif
