/* Little-endian 64-bit Power, by version 3.1 of its ISA. A jump through a table is
 *
 *     cmplwi r3,N;  bgt default;  addis r9,r2,TABLE@ha;  addi r9,r9,TABLE@l;  rldic r3,r3,2,30;
 *         lwax r3,r9,r3;  add r3,r3,r9;  mtctr r3;  bctr
 *
 * gcc puts the table itself after the bctr. Its words decode as instructions that nothing reaches.
 */
#include "structure/code/architectures.h"

enum primary_opcode {
    ILLEGAL = 0,
    PREFIX = 1,
    CMPLI = 10,
    ADDI = 14,
    ADDIS = 15,
    BC = 16,
    B = 18,
    BRANCH_TO_REGISTER = 19,
    RLWINM = 21,
    ROTATE_DOUBLEWORD = 30,
    EXTENDED = 31,
    LWZ = 32,
    LBZ = 34,
    PLD = 57,
    LD_OR_LWA = 58,
    STD = 62,
};

enum {
    NOP = 0x60000000,
    TRAP = 0x7fe00008,
    BCL_TO_NEXT = 0x429f0005,
    BCLR = 16,
    BCCTR = 528
};
enum {
    MTCTR = 0x7c0903a6,
    MTLR = 0x7c0803a6
};

static bool is_unconditional(uint32_t word) {
    return (bit_field(word, 21, 5) & 0x14) == 0x14;
}

static enum instruction_kind kind_of(uint32_t word) {
    bool links = word & 1;
    unsigned extended = bit_field(word, 1, 10);
    switch (word >> 26) {
    case ILLEGAL:
        return INSTRUCTION_TRAP;
    case B:
        return links ? INSTRUCTION_CALL : INSTRUCTION_JUMP;
    case BC:
        if (word == BCL_TO_NEXT) /* only reads the program counter */
            return INSTRUCTION_PLAIN;
        if (links) /* a conditional call goes on whatever its callee does, so that is not named */
            return INSTRUCTION_INDIRECT_CALL;
        return is_unconditional(word) ? INSTRUCTION_JUMP : INSTRUCTION_BRANCH;
    case BRANCH_TO_REGISTER:
        if (extended != BCLR && extended != BCCTR)
            return INSTRUCTION_PLAIN;
        if (links)
            return INSTRUCTION_INDIRECT_CALL;
        if (!is_unconditional(word))
            return INSTRUCTION_CONDITIONAL_RETURN;
        return extended == BCLR ? INSTRUCTION_RETURN : INSTRUCTION_INDIRECT_JUMP;
    default:
        if (word == NOP || word == 0x60420000) /* the second ends a dispatch group, as padding */
            return INSTRUCTION_NOP;
        return word == TRAP ? INSTRUCTION_TRAP : INSTRUCTION_PLAIN;
    }
}

bool ppc64le_decode(struct bytes bytes, struct instruction *instruction) {
    if (bytes.size < 4)
        return false;
    uint32_t word = load_le32(bytes.data);
    instruction->length = word >> 26 == PREFIX ? 8 : 4;
    instruction->kind = (uint8_t)kind_of(word);
    if (instruction_is_direct(instruction)) {
        bool is_absolute = word & 2;
        uint64_t offset = sign_extend(word & ~3U, word >> 26 == B ? 26 : 16);
        instruction->target = is_absolute ? offset : instruction->address + offset;
    }
    return instruction->length <= bytes.size;
}

/* As the base of an address, r0 means zero. */
static unsigned base_register(uint32_t word) {
    unsigned number = bit_field(word, 16, 5);
    return number ? number : REGISTER_NONE;
}

static struct effect prefixed(uint32_t prefix, uint32_t word, uint64_t address) {
    unsigned result = bit_field(word, 21, 5);
    uint64_t offset = sign_extend((uint64_t)bit_field(prefix, 0, 18) << 16 | (word & 0xffff), 34);
    struct effect relative = effect_address(result, address + offset);
    if ((prefix & 0xfff00000) == 0x06100000 && word >> 26 == ADDI) /* pla */
        return relative;
    if ((prefix & 0xfff00000) == 0x04100000 && word >> 26 == PLD)
        return effect_load(relative, 8, false);
    return effect_only(EFFECT_NONE);
}

static struct effect extended(uint32_t word) {
    enum {
        LDX = 21,
        LWZX = 23,
        CMPL = 32,
        LBZX = 87,
        ADD = 266,
        LWAX = 341,
        OR = 444,
        EXTSW = 986
    };
    unsigned first = bit_field(word, 21, 5);
    unsigned second = bit_field(word, 16, 5);
    unsigned third = bit_field(word, 11, 5);
    struct effect address = effect_add(first, base_register(word), third, 0, 0);
    if ((word & 0xfc1fffff) == MTCTR)
        return effect_copy(REGISTER_CTR, first);
    if ((word & 0xfc1fffff) == MTLR)
        return effect_only(EFFECT_EPILOGUE);
    switch (bit_field(word, 1, 10)) {
    case LDX:
        return effect_load(address, 8, false);
    case LWZX:
    case LWAX:
        return effect_load(address, 4, true);
    case LBZX:
        return effect_load(address, 1, false);
    case CMPL:
        return effect_only(EFFECT_COMPARE);
    case ADD:
        return effect_add(first, second, third, 0, 0);
    case OR:
        return first == third ? effect_copy(second, first) : effect_of(EFFECT_CLOBBER, second, 0);
    case EXTSW:
        return effect_copy(second, first);
    default:
        return effect_only(EFFECT_NONE);
    }
}

/* A branch tests one bit of a condition field: less, greater, equal or overflow. */
static struct effect branch(uint32_t word) {
    static const enum effect_kind if_clear[4] = {EFFECT_IF_NOT_BELOW, EFFECT_IF_NOT_ABOVE};
    static const enum effect_kind if_set[4] = {EFFECT_IF_BELOW, EFFECT_IF_ABOVE};
    if (bit_field(word, 25, 1)) /* tests the count register alone */
        return effect_only(EFFECT_NONE);
    return effect_only((bit_field(word, 24, 1) ? if_set : if_clear)[bit_field(word, 16, 2)]);
}

struct effect ppc64le_effect(const uint8_t *bytes, const struct instruction *instruction) {
    uint32_t word = load_le32(bytes);
    if (instruction->kind == INSTRUCTION_INDIRECT_JUMP)
        return effect_copy(REGISTER_NONE, REGISTER_CTR);
    if (instruction_is_conditional(instruction))
        return branch(word);
    struct effect sum = effect_add(bit_field(word, 21, 5), base_register(word), REGISTER_NONE, 0,
                                   sign_extend(word, 16));
    switch (word >> 26) {
    case PREFIX:
        return prefixed(word, load_le32(bytes + 4), instruction->address);
    case CMPLI:
        return effect_of(EFFECT_COMPARE, REGISTER_NONE, word & 0xffff);
    case ADDI:
        return sum;
    case ADDIS:
        sum.offset <<= 16;
        return sum;
    case RLWINM:
    case ROTATE_DOUBLEWORD:
        return effect_of(EFFECT_CLOBBER, bit_field(word, 16, 5), 0);
    case EXTENDED:
        return extended(word);
    case LWZ:
        return effect_load(sum, 4, false);
    case LBZ:
        return effect_load(sum, 1, false);
    case STD:
        return effect_store(sum);
    case LD_OR_LWA:
        sum.offset &= ~(uint64_t)3;
        return effect_load(sum, word & 2 ? 4 : 8, true);
    default:
        return effect_only(EFFECT_NONE);
    }
}
