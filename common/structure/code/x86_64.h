/* The parts of an x86-64 instruction, as in volume 2, chapter 2 of Intel's manual. */
#ifndef STRUCTURE_CODE_X86_64_H
#define STRUCTURE_CODE_X86_64_H

#include "structure/code/architectures.h"

enum {
    X86_REX_B = 1,
    X86_REX_X = 2,
    X86_REX_R = 4,
    X86_REX_W = 8
};

/* Added to the last byte of an opcode. */
enum {
    X86_MAP_0F = 0x100,
    X86_MAP_OTHER = 0x200
};

struct x86_parts {
    unsigned opcode;
    unsigned rex; /* the bits of REX or REX2 */
    unsigned modrm, sib;
    bool has_operand_prefix, has_address_prefix, has_repeat_prefix;
    unsigned displacement_size, immediate_size; /* these two end the instruction */
    unsigned length;
    /* With X86_MAP_OTHER: the map's number as VEX has it, and the opcode there. The prefixes above
     * include those that VEX and EVEX encode. */
    uint8_t map, map_opcode;
    uint16_t vector_bits; /* by VEX or EVEX; otherwise 0 */
    bool has_evex_b;
};

/* False if the instruction is unknown or cut off. */
bool x86_split(struct bytes bytes, struct x86_parts *parts);

/* Both are sign-extended, and 0 if absent. */
uint64_t x86_displacement(const uint8_t *bytes, const struct x86_parts *parts);
uint64_t x86_immediate(const uint8_t *bytes, const struct x86_parts *parts);

static inline bool x86_is_rip_relative(const struct x86_parts *parts) {
    return (parts->modrm & 0xc7) == 0x05;
}

/* ModRM's middle field, which is a register or more of the opcode. */
static inline unsigned x86_reg_field(const struct x86_parts *parts) {
    return bit_field(parts->modrm, 3, 3);
}

#endif
