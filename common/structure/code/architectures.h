/* What each architecture gives to the rest of this folder: its decoder, and the effect on registers
 * of the few instructions with which compilers compute the target of a jump. */
#ifndef STRUCTURE_CODE_ARCHITECTURES_H
#define STRUCTURE_CODE_ARCHITECTURES_H

#include "structure/code/instruction.h"

/* The general registers have the architecture's numbers, 0 to 31. */
enum {
    REGISTER_TOC = 2,  /* on ppc64le */
    REGISTER_CTR = 32, /* ppc64le's CTR, which indirect jumps go through */
    REGISTER_NONE,     /* reads as 0 */
    REGISTERS,
};

enum effect_kind {
    EFFECT_NONE,
    EFFECT_ADD,      /* result = base + (index << shift) + offset */
    EFFECT_LOAD,     /* result = the `size` bytes at that sum */
    EFFECT_STORE,    /* the 8 bytes at base + offset = index */
    EFFECT_MASK,     /* result = something from 0 to offset */
    EFFECT_CLOBBER,  /* result = something else */
    EFFECT_COMPARE,  /* compares something with offset; with something unknown if that is -1 */
    EFFECT_IF_ABOVE, /* branches if unsigned it was above; the next three alike. If offset is not
                        -1, they compare with that first */
    EFFECT_IF_NOT_ABOVE,
    EFFECT_IF_BELOW,
    EFFECT_IF_NOT_BELOW,
    EFFECT_EPILOGUE, /* takes down the stack frame */
};

/* An indirect jump has the effect that would put its target into `result`. */
struct effect {
    enum effect_kind kind;
    unsigned result, base, index;
    unsigned shift, size;
    bool extends_sign; /* of a loaded number, or of `index` in an addition */
    bool is_address;   /* `offset` is one, however small */
    uint64_t offset;
};

static inline struct effect effect_add(unsigned result, unsigned base, unsigned index,
                                       unsigned shift, uint64_t offset) {
    return (struct effect){.kind = EFFECT_ADD,
                           .result = result,
                           .base = base,
                           .index = index,
                           .shift = shift,
                           .offset = offset};
}

static inline struct effect effect_address(unsigned result, uint64_t address) {
    struct effect effect = effect_add(result, REGISTER_NONE, REGISTER_NONE, 0, address);
    effect.is_address = true;
    return effect;
}

static inline struct effect effect_copy(unsigned result, unsigned source) {
    return effect_add(result, source, REGISTER_NONE, 0, 0);
}

static inline struct effect effect_load(struct effect sum, unsigned size, bool extends_sign) {
    sum.kind = EFFECT_LOAD;
    sum.size = size;
    sum.extends_sign = extends_sign;
    return sum;
}

static inline struct effect effect_store(struct effect sum) {
    sum.kind = sum.index == REGISTER_NONE ? EFFECT_STORE : EFFECT_NONE;
    sum.index = sum.result;
    sum.result = REGISTER_NONE;
    return sum;
}

static inline struct effect effect_of(enum effect_kind kind, unsigned result, uint64_t offset) {
    return (struct effect){.kind = kind, .result = result, .offset = offset};
}

static inline struct effect effect_only(enum effect_kind kind) {
    return effect_of(kind, REGISTER_NONE, UINT64_MAX);
}

/* The `count` bits of `word` from bit `lowest` up. */
static inline uint32_t bit_field(uint32_t word, unsigned lowest, unsigned count) {
    return word >> lowest & ((1U << count) - 1);
}

/* The low `bits` of `number` as a signed number, to be added modulo 2^64. */
static inline uint64_t sign_extend(uint64_t number, unsigned bits) {
    uint64_t sign = (uint64_t)1 << (bits - 1);
    return ((number & (sign - 1 + sign)) ^ sign) - sign;
}

/* The decoders get an instruction that is zeroed but for its address. The effects get an
 * instruction that was decoded, and its bytes. */
bool x86_64_decode(struct bytes bytes, struct instruction *instruction);
bool aarch64_decode(struct bytes bytes, struct instruction *instruction);
bool ppc64le_decode(struct bytes bytes, struct instruction *instruction);
struct effect x86_64_effect(const uint8_t *bytes, const struct instruction *instruction);
struct effect aarch64_effect(const uint8_t *bytes, const struct instruction *instruction);
struct effect ppc64le_effect(const uint8_t *bytes, const struct instruction *instruction);

struct effect instruction_effect(enum architecture architecture, const uint8_t *bytes,
                                 const struct instruction *instruction);

#endif
