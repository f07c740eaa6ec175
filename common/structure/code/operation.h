/* What an instruction of x86-64 or AArch64 computes, as far as that tells why a loop is slow.
 * Moves, logic and shuffles count as nothing, since scalar code does them in vector registers too.
 */
#ifndef STRUCTURE_CODE_OPERATION_H
#define STRUCTURE_CODE_OPERATION_H

#include "cct/block_mix.h"
#include "structure/code/instruction.h"

enum operation_kind {
    OPERATION_OTHER,
    OPERATION_GATHER, /* or a scatter */
    OPERATION_INTEGER_DIVIDE,
    OPERATION_INTEGER_VECTOR,
    /* The rest is floating-point arithmetic. */
    OPERATION_ADD, /* or subtract */
    OPERATION_MULTIPLY,
    OPERATION_MULTIPLY_ADD,
    OPERATION_DIVIDE,   /* or a square root */
    OPERATION_ESTIMATE, /* of a reciprocal */
    OPERATION_MIN_MAX,
    OPERATION_ORDERED_SUM, /* SVE's fadda, which adds lane by lane and so counts as scalar */
};

struct operation {
    uint8_t kind;  /* enum operation_kind */
    uint16_t bits; /* of a vector, or BITS_SCALABLE; 0 for a scalar */
};

static inline bool operation_is_floating(struct operation operation) {
    return operation.kind >= OPERATION_ADD;
}

static inline bool architecture_has_operations(enum architecture architecture) {
    return architecture == ARCHITECTURE_X86_64 || architecture == ARCHITECTURE_AARCH64;
}

/* `bytes` begin with an instruction that was decoded. */
struct operation instruction_operation(enum architecture architecture, struct bytes bytes);

#endif
