#include "structure/code/operation.h"

#include "structure/code/x86_64.h"

/* x86-64, by the opcode maps in volume 2, appendix A of Intel's manual. Each letter is an opcode:
 *   a  add       m  multiply      d  divide       e  estimate      x  min or max
 *   f  multiply-add       g  gather       i  on integers       .  anything else
 * The prefix F2 or F3 makes those scalar. A capital is always scalar. */
static const char map_0f_from_50[] = ".dee....am..axdx"
                                     "....iii........."
                                     ".iiiiii.....aa.."
                                     "................"
                                     "................"
                                     "................"
                                     "................"
                                     "................"
                                     "aiiiii..iiiiiiii"
                                     "iiiiii..iiiiiiii"
                                     ".iiiiii.iiiiiii.";

static const char map_0f38[] = ".iiiiiiiiiii...."
                               "............iiii"
                               "........ii......"
                               ".......iiiiiiiii"
                               "i....iii....eEeE"
                               "iiii............"
                               "................"
                               "................"
                               "................"
                               "gggg..fffFfFfFfF"
                               "gggg..fffFfFfFfF"
                               "......fffFfFfFfF"
                               "..........eEeE..";

static enum operation_kind kind_of_letter(int letter) {
    static const uint8_t kinds[128] = {
        ['a'] = OPERATION_ADD,          ['m'] = OPERATION_MULTIPLY,
        ['d'] = OPERATION_DIVIDE,       ['e'] = OPERATION_ESTIMATE,
        ['E'] = OPERATION_ESTIMATE,     ['x'] = OPERATION_MIN_MAX,
        ['f'] = OPERATION_MULTIPLY_ADD, ['F'] = OPERATION_MULTIPLY_ADD,
        ['g'] = OPERATION_GATHER,       ['i'] = OPERATION_INTEGER_VECTOR,
    };
    return kinds[letter];
}

static struct operation x86_in_map_0f(const struct x86_parts *parts, unsigned opcode) {
    enum {
        FIRST = 0x50,
        PXOR = 0xef
    };
    enum operation_kind kind = opcode < FIRST ? 0 : kind_of_letter(map_0f_from_50[opcode - FIRST]);
    bool is_horizontal = opcode == 0x7c || opcode == 0x7d || opcode == 0xd0;
    /* Without the prefix they are MMX, and scalar code clears a register with pxor. */
    bool clears = opcode == PXOR && parts->modrm == (0xc0 | 9 * x86_reg_field(parts));
    if (kind == OPERATION_INTEGER_VECTOR && (!parts->has_operand_prefix || clears))
        kind = OPERATION_OTHER;
    bool is_scalar = parts->has_repeat_prefix && !is_horizontal;
    return (struct operation){(uint8_t)kind, is_scalar ? 0 : parts->vector_bits};
}

static struct operation x86_in_map_0f38(const struct x86_parts *parts, unsigned opcode) {
    if (opcode >= sizeof map_0f38 - 1 || !parts->has_operand_prefix)
        return (struct operation){0};
    char letter = map_0f38[opcode];
    return (struct operation){(uint8_t)kind_of_letter(letter),
                              letter == 'E' || letter == 'F' ? 0 : parts->vector_bits};
}

static struct operation x86_in_map_0f3a(const struct x86_parts *parts, unsigned opcode) {
    bool is_dot_product = (opcode | 1) == 0x41;
    bool is_fma4 = (opcode | 3) == 0x5f || (opcode | 0x17) == 0x7f;
    if (!is_dot_product && !is_fma4)
        return (struct operation){0};
    return (struct operation){OPERATION_MULTIPLY_ADD,
                              opcode > 0x60 && opcode & 2 ? 0 : parts->vector_bits};
}

static enum operation_kind x86_in_first_map(const struct x86_parts *parts) {
    static const char x87[] = "am..aadd"; /* by ModRM's middle field */
    unsigned opcode = parts->opcode;
    bool has_memory = parts->modrm >> 6 != 3;
    if (opcode == 0xd8 || opcode == 0xdc || opcode == 0xde || (opcode == 0xda && has_memory))
        return kind_of_letter(x87[x86_reg_field(parts)]);
    if (opcode == 0xd9 && parts->modrm == 0xfa) /* fsqrt */
        return OPERATION_DIVIDE;
    if ((opcode | 1) == 0xf7 && x86_reg_field(parts) >= 6)
        return OPERATION_INTEGER_DIVIDE;
    return OPERATION_OTHER;
}

static struct operation x86_operation(struct bytes bytes) {
    struct x86_parts parts;
    if (!x86_split(bytes, &parts))
        return (struct operation){0};
    if (parts.opcode < X86_MAP_0F)
        return (struct operation){(uint8_t)x86_in_first_map(&parts), 0};
    /* With EVEX.b and no memory operand, the length's bits are a rounding mode. */
    if (parts.has_evex_b && parts.modrm >> 6 == 3)
        parts.vector_bits = 512;
    parts.vector_bits = MAX(parts.vector_bits, 128);
    if (parts.opcode < X86_MAP_OTHER)
        return x86_in_map_0f(&parts, parts.opcode - X86_MAP_0F);
    /* Maps 5 and 6 repeat the arithmetic of 1 and 2 for half precision. */
    if (parts.map == 1 || (parts.map == 5 && parts.map_opcode >> 4 == 5))
        return x86_in_map_0f(&parts, parts.map_opcode);
    if (parts.map == 2 || parts.map == 6)
        return x86_in_map_0f38(&parts, parts.map_opcode);
    return parts.map == 3 ? x86_in_map_0f3a(&parts, parts.map_opcode) : (struct operation){0};
}

/* AArch64, by chapter C4 of the Arm Architecture Reference Manual. The first row that fits counts.
 */

enum register_file {
    SCALAR,
    NEON,
    SVE
};

static const struct {
    uint32_t mask, bits;
    enum operation_kind kind;
    enum register_file file;
} aarch64_rows[] = {
    {0xff207c00, 0x1e200800, OPERATION_MULTIPLY, SCALAR},     /* fmul, fnmul */
    {0xff20fc00, 0x1e201800, OPERATION_DIVIDE, SCALAR},       /* fdiv */
    {0xff20ec00, 0x1e202800, OPERATION_ADD, SCALAR},          /* fadd, fsub */
    {0xff20cc00, 0x1e204800, OPERATION_MIN_MAX, SCALAR},      /* fmax, fminnm... */
    {0xff3ffc00, 0x1e21c000, OPERATION_DIVIDE, SCALAR},       /* fsqrt */
    {0xff000000, 0x1f000000, OPERATION_MULTIPLY_ADD, SCALAR}, /* fmadd... */
    {0xff00b400, 0x5f001000, OPERATION_MULTIPLY_ADD, SCALAR}, /* fmla, fmls by element */
    {0xdf00f400, 0x5f009000, OPERATION_MULTIPLY, SCALAR},     /* fmul by element */
    {0xffa0fc00, 0x7ea0d400, OPERATION_ADD, SCALAR},          /* fabd */
    {0xdfbffc00, 0x5e30d800, OPERATION_ADD, SCALAR},          /* faddp of a pair */
    {0xdfbffc00, 0x5ea1d800, OPERATION_ESTIMATE, SCALAR},     /* frecpe, frsqrte */
    {0xff20fc00, 0x5e20fc00, OPERATION_MULTIPLY_ADD, SCALAR}, /* frecps, frsqrts */
    {0x7fe0f800, 0x1ac00800, OPERATION_INTEGER_DIVIDE, SCALAR},

    {0x9f20fc00, 0x0e20d400, OPERATION_ADD, NEON},          /* fadd, fsub, faddp, fabd */
    {0xbf20fc00, 0x0e20cc00, OPERATION_MULTIPLY_ADD, NEON}, /* fmla, fmls */
    {0x9fa0fc00, 0x0e20dc00, OPERATION_MULTIPLY, NEON},
    {0xbfa0fc00, 0x2e20fc00, OPERATION_DIVIDE, NEON},
    {0xbf20fc00, 0x0e20fc00, OPERATION_MULTIPLY_ADD, NEON}, /* frecps, frsqrts */
    {0x9f20fc00, 0x0e20c400, OPERATION_MIN_MAX, NEON},
    {0x9f20fc00, 0x0e20f400, OPERATION_MIN_MAX, NEON},
    {0xbfbffc00, 0x2ea1f800, OPERATION_DIVIDE, NEON}, /* fsqrt */
    {0x9fbffc00, 0x0ea1d800, OPERATION_ESTIMATE, NEON},
    {0xbf00b400, 0x0f001000, OPERATION_MULTIPLY_ADD, NEON}, /* by element */
    {0x9f00f400, 0x0f009000, OPERATION_MULTIPLY, NEON},     /* by element */
    {0xbf20e400, 0x2e00c400, OPERATION_MULTIPLY_ADD, NEON}, /* fcmla */
    {0xbf009400, 0x2f001000, OPERATION_MULTIPLY_ADD, NEON}, /* fcmla by element */
    {0xbf20ec00, 0x2e00e400, OPERATION_ADD, NEON},          /* fcadd */
    {0x9f60fc00, 0x0e401400, OPERATION_ADD, NEON},          /* these four in half precision */
    {0xbf60fc00, 0x0e400c00, OPERATION_MULTIPLY_ADD, NEON},
    {0x9fe0fc00, 0x0e401c00, OPERATION_MULTIPLY, NEON},
    {0xbfe0fc00, 0x2e403c00, OPERATION_DIVIDE, NEON},
    {0xbfe0fc00, 0x2e201c00, OPERATION_INTEGER_VECTOR, NEON}, /* eor */
    {0x9f20fc00, 0x0e201c00, OPERATION_OTHER, NEON},          /* other logic, and mov */
    {0x9f20c400, 0x0e20c400, OPERATION_OTHER, NEON},          /* floating-point comparisons */
    {0x9f200400, 0x0e200400, OPERATION_INTEGER_VECTOR, NEON}, /* three of one size */
    {0x9f200c00, 0x0e200000, OPERATION_INTEGER_VECTOR, NEON}, /* widening and narrowing */

    {0xff20f800, 0x65000000, OPERATION_ADD, SVE},
    {0xff20fc00, 0x65000800, OPERATION_MULTIPLY, SVE},
    {0xff20f800, 0x65001800, OPERATION_MULTIPLY_ADD, SVE}, /* frecps, frsqrts */
    {0xff3ee000, 0x650c8000, OPERATION_DIVIDE, SVE},       /* these five with a predicate */
    {0xff27e000, 0x65028000, OPERATION_MULTIPLY, SVE},
    {0xff24e000, 0x65048000, OPERATION_MIN_MAX, SVE},
    {0xff20e000, 0x65008000, OPERATION_ADD, SVE},
    {0xff3fe000, 0x650da000, OPERATION_DIVIDE, SVE}, /* fsqrt */
    {0xff3efc00, 0x650e3000, OPERATION_ESTIMATE, SVE},
    {0xff3fe000, 0x65002000, OPERATION_ADD, SVE}, /* faddv */
    {0xff3fe000, 0x65182000, OPERATION_ORDERED_SUM, SCALAR},
    {0xff200000, 0x65200000, OPERATION_MULTIPLY_ADD, SVE},
    {0xff20f800, 0x64200000, OPERATION_MULTIPLY_ADD, SVE}, /* by element */
    {0xff20fc00, 0x64202000, OPERATION_MULTIPLY, SVE},     /* by element */
    {0xff208000, 0x64000000, OPERATION_MULTIPLY_ADD, SVE}, /* fcmla */
    {0xffa0f000, 0x64a01000, OPERATION_MULTIPLY_ADD, SVE}, /* fcmla by element */
    {0xff3ee000, 0x64008000, OPERATION_ADD, SVE},          /* fcadd */
    {0xff3ce000, 0x04140000, OPERATION_INTEGER_DIVIDE, SVE},
    {0xff20e000, 0x04000000, OPERATION_INTEGER_VECTOR, SVE}, /* with a predicate */
    {0xff204000, 0x04004000, OPERATION_INTEGER_VECTOR, SVE}, /* mla, mad... */
    {0xff20e000, 0x04200000, OPERATION_INTEGER_VECTOR, SVE}, /* without one */
    {0xff20c000, 0x2520c000, OPERATION_INTEGER_VECTOR, SVE}, /* with an immediate, but see below */
    {0xfe000000, 0xc4000000, OPERATION_GATHER, SVE},         /* by 64-bit offsets */
    {0xff808000, 0x84000000, OPERATION_GATHER, SVE},         /* by 32-bit offsets */
    {0xff808000, 0x84800000, OPERATION_GATHER, SVE},
    {0xff808000, 0x85000000, OPERATION_GATHER, SVE},
    {0xfe608000, 0x84208000, OPERATION_GATHER, SVE}, /* by 32-bit addresses */
    {0xfe00c000, 0xe4008000, OPERATION_GATHER, SVE}, /* scatters */
    {0xfe00e000, 0xe400c000, OPERATION_GATHER, SVE},
};

static struct operation aarch64_operation(uint32_t word) {
    if ((word & 0xff38c000) == 0x2538c000) /* SVE's dup and fdup only set a constant */
        return (struct operation){0};
    for (size_t i = 0; i < LENGTH(aarch64_rows); i++) {
        if ((word & aarch64_rows[i].mask) != aarch64_rows[i].bits)
            continue;
        const uint16_t bits[] = {[NEON] = bit_field(word, 30, 1) ? 128 : 64, [SVE] = BITS_SCALABLE};
        return (struct operation){(uint8_t)aarch64_rows[i].kind, bits[aarch64_rows[i].file]};
    }
    return (struct operation){0};
}

struct operation instruction_operation(enum architecture architecture, struct bytes bytes) {
    if (architecture == ARCHITECTURE_X86_64)
        return x86_operation(bytes);
    return architecture == ARCHITECTURE_AARCH64 ? aarch64_operation(load_le32(bytes.data))
                                                : (struct operation){0};
}
