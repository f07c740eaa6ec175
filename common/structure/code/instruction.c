#include "structure/code/architectures.h"

static const struct {
    bool (*decode)(struct bytes, struct instruction *);
    struct effect (*effect)(const uint8_t *, const struct instruction *);
    unsigned returned_in; /* the register of a function's result */
} architectures[] = {
    [ARCHITECTURE_X86_64] = {x86_64_decode, x86_64_effect, 0},
    [ARCHITECTURE_AARCH64] = {aarch64_decode, aarch64_effect, 0},
    [ARCHITECTURE_PPC64LE] = {ppc64le_decode, ppc64le_effect, 3},
};

bool instruction_decode(enum architecture architecture, struct bytes bytes, uint64_t address,
                        struct instruction *instruction) {
    *instruction = (struct instruction){.address = address};
    return architectures[architecture].decode(bytes, instruction);
}

struct effect instruction_effect(enum architecture architecture, const uint8_t *bytes,
                                 const struct instruction *instruction) {
    if (instruction_is_call(instruction))
        return effect_of(EFFECT_CLOBBER, architectures[architecture].returned_in, 0);
    return architectures[architecture].effect(bytes, instruction);
}
