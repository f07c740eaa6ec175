/* AArch64, by chapter C4 of the Arm Architecture Reference Manual. A jump through a table is
 *
 *     cmp w0,N;  b.hi default;  adrp x1,TABLE;  add x1,x1,:lo12:TABLE;  ldrb w0,[x1,w0,uxtw];
 *         adr x2,BASE;  add x0,x2,w0,sxtb 2;  br x0
 */
#include "structure/code/architectures.h"

#include "base/memory.h"

enum {
    LINK_REGISTER = 30,
    ZERO_OR_STACK = 31
};

static const struct {
    uint32_t mask, bits;
    enum instruction_kind kind;
    unsigned offset_lowest, offset_bits; /* where the target's offset is, in words */
} encodings[] = {
    {0xfc000000, 0x94000000, INSTRUCTION_CALL, 0, 26},         /* bl */
    {0xfc000000, 0x14000000, INSTRUCTION_JUMP, 0, 26},         /* b */
    {0xff00000e, 0x5400000e, INSTRUCTION_JUMP, 5, 19},         /* b.al, b.nv */
    {0xff000000, 0x54000000, INSTRUCTION_BRANCH, 5, 19},       /* b.cond, bc.cond */
    {0x7e000000, 0x34000000, INSTRUCTION_BRANCH, 5, 19},       /* cbz, cbnz */
    {0x7e000000, 0x36000000, INSTRUCTION_BRANCH, 5, 14},       /* tbz, tbnz */
    {0x7e000000, 0x74000000, INSTRUCTION_BRANCH, 5, 9},        /* cb<cc>, cbb<cc>, cbh<cc> */
    {0xffc0001f, 0x5500001f, INSTRUCTION_RETURN, 0, 0},        /* retaasppc, retabsppc */
    {0xfeff0000, 0xd61f0000, INSTRUCTION_INDIRECT_JUMP, 0, 0}, /* br, braa... */
    {0xfeff0000, 0xd63f0000, INSTRUCTION_INDIRECT_CALL, 0, 0}, /* blr, blraa... */
    {0xffff0000, 0xd65f0000, INSTRUCTION_RETURN, 0, 0},        /* ret, retaa... */
    {0xffdf0000, 0xd69f0000, INSTRUCTION_RETURN, 0, 0},        /* eret, drps */
    {0xffffffff, 0xd503201f, INSTRUCTION_NOP, 0, 0},
    {0xffe0001f, 0xd4200000, INSTRUCTION_TRAP, 0, 0},  /* brk */
    {0xffe0001f, 0xd4400000, INSTRUCTION_TRAP, 0, 0},  /* hlt */
    {0xfe000000, 0xd4000000, INSTRUCTION_PLAIN, 0, 0}, /* system calls, hints and barriers */
};

bool aarch64_decode(struct bytes bytes, struct instruction *instruction) {
    if (bytes.size < 4)
        return false;
    uint32_t word = load_le32(bytes.data);
    instruction->length = 4;
    if (word >> 16 == 0) /* udf */
        instruction->kind = INSTRUCTION_TRAP;
    if (bit_field(word, 26, 3) != 5) /* not in the group of branches and system instructions */
        return true;
    for (size_t i = 0; i < LENGTH(encodings); i++) {
        if ((word & encodings[i].mask) != encodings[i].bits)
            continue;
        instruction->kind = (uint8_t)encodings[i].kind;
        if (encodings[i].offset_bits)
            instruction->target =
                instruction->address +
                4 * sign_extend(word >> encodings[i].offset_lowest, encodings[i].offset_bits);
        return true;
    }
    return false;
}

/* Only as the base of an address in memory is the stack pointer of use here. */
static unsigned register_at(uint32_t word, unsigned lowest) {
    unsigned number = bit_field(word, lowest, 5);
    return number == ZERO_OR_STACK ? REGISTER_NONE : number;
}

static struct effect with_immediate(uint32_t word, uint64_t address) {
    unsigned result = register_at(word, 0);
    uint64_t immediate = (uint64_t)bit_field(word, 10, 12) << 12 * bit_field(word, 22, 1);
    uint64_t relative = sign_extend(bit_field(word, 5, 19) << 2 | bit_field(word, 29, 2), 21);
    if ((word & 0x9f000000) == 0x10000000) /* adr */
        return effect_address(result, address + relative);
    if ((word & 0x9f000000) == 0x90000000) /* adrp */
        return effect_address(result, (address & ~(uint64_t)0xfff) + (relative << 12));
    if ((word & 0xff800000) == 0x91000000) /* add */
        return effect_add(result, register_at(word, 5), REGISTER_NONE, 0, immediate);
    if ((word & 0x7f800000) == 0x71000000) /* subs, cmp */
        return effect_of(EFFECT_COMPARE, result, immediate);
    bool is_and = (word & 0xffff0000) == 0x12000000 || (word & 0xffff0000) == 0x92400000;
    if (is_and && bit_field(word, 10, 6) < 7) /* with a mask of the lowest bits */
        return effect_of(EFFECT_MASK, result, (2U << bit_field(word, 10, 6)) - 1);
    return effect_of(EFFECT_CLOBBER, result, 0);
}

static struct effect with_registers(uint32_t word) {
    struct effect sum =
        effect_add(register_at(word, 0), register_at(word, 5), register_at(word, 16), 0, 0);
    if ((word & 0xffe00000) == 0x8b000000) { /* add, with lsl */
        sum.shift = bit_field(word, 10, 6);
        return sum;
    }
    if ((word & 0xffe00000) == 0x8b200000) { /* add, with an extension */
        sum.shift = bit_field(word, 10, 3);
        sum.extends_sign = bit_field(word, 15, 1);
        return sum;
    }
    if ((word & 0xffe0ffe0) == 0xaa0003e0) /* mov */
        return sum;
    if ((word & 0x7f000000) == 0x6b000000) /* subs, cmp */
        return effect_of(EFFECT_COMPARE, sum.result, UINT64_MAX);
    if ((word & 0x1fe00000) == 0x1a400000) /* ccmp, which has no result */
        return effect_only(EFFECT_COMPARE);
    return effect_of(EFFECT_CLOBBER, sum.result, 0);
}

static struct effect with_memory(uint32_t word) {
    unsigned result = register_at(word, 0);
    unsigned base = bit_field(word, 5, 5);
    unsigned log_size = word >> 30;
    if ((word & 0x3e400000) == 0x28400000) /* ldp */
        return register_at(word, 10) == LINK_REGISTER ? effect_only(EFFECT_EPILOGUE)
                                                      : effect_of(EFFECT_CLOBBER, result, 0);
    bool is_load = (word & 0x3e000000) == 0x38000000 && bit_field(word, 22, 2) != 0;
    bool is_prefetch = log_size == 3 && bit_field(word, 23, 1);
    bool is_store = (word & 0xffc00000) == 0xf9000000;
    if (!is_store && (!is_load || is_prefetch))
        return effect_only(EFFECT_NONE);
    struct effect sum = effect_add(result, base, REGISTER_NONE, 0, 0);
    if (bit_field(word, 24, 1)) {
        sum.offset = bit_field(word, 10, 12) << log_size;
    } else if ((word & 0x00200c00) == 0x00200800) {
        sum.index = register_at(word, 16);
        sum.shift = bit_field(word, 12, 1) * log_size;
    }
    return is_store ? effect_store(sum) : effect_load(sum, 1U << log_size, bit_field(word, 23, 1));
}

struct effect aarch64_effect(const uint8_t *bytes, const struct instruction *instruction) {
    static const enum effect_kind by_condition[16] = {
        [2] = EFFECT_IF_NOT_BELOW,
        [3] = EFFECT_IF_BELOW,
        [8] = EFFECT_IF_ABOVE,
        [9] = EFFECT_IF_NOT_ABOVE,
    };
    uint32_t word = load_le32(bytes);
    if (instruction->kind == INSTRUCTION_INDIRECT_JUMP)
        return effect_copy(REGISTER_NONE, register_at(word, 5));
    if (word >> 24 == 0x54)
        return effect_only(by_condition[word & 15]);
    if ((word & 0x7fc00000) == 0x75400000) /* cbhi and cblo, with an immediate */
        return effect_of(bit_field(word, 21, 1) ? EFFECT_IF_BELOW : EFFECT_IF_ABOVE, REGISTER_NONE,
                         bit_field(word, 15, 6));
    if ((word & 0x1c000000) == 0x10000000)
        return with_immediate(word, instruction->address);
    if ((word & 0x0e000000) == 0x0a000000)
        return with_registers(word);
    if ((word & 0x0a000000) == 0x08000000)
        return with_memory(word);
    return effect_only(EFFECT_NONE);
}
