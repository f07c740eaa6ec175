/* The x86-64 instructions that take part in a jump through a table:
 *
 *     cmp $N,%eax;  ja default;  jmp *TABLE(,%rax,8)
 *     cmp $N,%eax;  ja default;  lea TABLE(%rip),%rdx;  movslq (%rdx,%rax,4),%rax;
 *         add %rdx,%rax;  jmp *%rax
 */
#include "structure/code/x86_64.h"

enum {
    RAX = 0,
    RSP = 4
};

/* A field of three bits, with its fourth from REX and its fifth from REX2. */
static unsigned full_register(const struct x86_parts *parts, unsigned field, unsigned rex_bit) {
    return (field & 7) | (parts->rex & rex_bit ? 8 : 0) | (parts->rex & rex_bit << 4 ? 16 : 0);
}

static unsigned reg_operand(const struct x86_parts *parts) {
    return full_register(parts, x86_reg_field(parts), X86_REX_R);
}

/* REGISTER_NONE if the operand is in memory. */
static unsigned rm_operand(const struct x86_parts *parts) {
    return parts->modrm >> 6 == 3 ? full_register(parts, parts->modrm, X86_REX_B) : REGISTER_NONE;
}

static struct effect operand_address(const uint8_t *bytes, const struct x86_parts *parts,
                                     uint64_t next) {
    uint64_t displacement = x86_displacement(bytes, parts);
    if (x86_is_rip_relative(parts))
        return effect_address(reg_operand(parts), next + displacement);
    unsigned base = full_register(parts, parts->modrm, X86_REX_B);
    if ((parts->modrm & 7) != 4)
        return effect_add(reg_operand(parts), base, REGISTER_NONE, 0, displacement);
    bool has_base = parts->modrm >> 6 != 0 || (parts->sib & 7) != 5;
    base = has_base ? full_register(parts, parts->sib, X86_REX_B) : REGISTER_NONE;
    unsigned index = full_register(parts, parts->sib >> 3, X86_REX_X);
    return effect_add(reg_operand(parts), base, index == RSP ? REGISTER_NONE : index,
                      parts->sib >> 6, displacement);
}

static struct effect move(const uint8_t *bytes, const struct x86_parts *parts, uint64_t next,
                          unsigned size) {
    if (rm_operand(parts) != REGISTER_NONE)
        return effect_copy(reg_operand(parts), rm_operand(parts));
    return effect_load(operand_address(bytes, parts, next), size, false);
}

/* Opcodes 80 to 83. Without optimisation, clang compares by subtracting. */
static struct effect arithmetic_with_immediate(const struct x86_parts *parts, uint64_t immediate) {
    enum {
        ADD = 0,
        SUB = 5,
        CMP = 7
    };
    unsigned operand = rm_operand(parts);
    if (parts->opcode == 0x80)
        immediate &= 0xff;
    if (x86_reg_field(parts) == CMP || x86_reg_field(parts) == SUB)
        return effect_of(EFFECT_COMPARE, REGISTER_NONE, immediate);
    if (x86_reg_field(parts) != ADD)
        return effect_of(EFFECT_CLOBBER, operand, 0);
    if (operand == RSP)
        return effect_only(EFFECT_EPILOGUE);
    return effect_add(operand, operand, REGISTER_NONE, 0, immediate);
}

static struct effect branch(const struct x86_parts *parts) {
    static const enum effect_kind by_condition[16] = {
        [2] = EFFECT_IF_BELOW,
        [3] = EFFECT_IF_NOT_BELOW,
        [6] = EFFECT_IF_NOT_ABOVE,
        [7] = EFFECT_IF_ABOVE,
    };
    bool tests_flags = (parts->opcode & 0xff) < 0x90; /* unlike loop, jrcxz and xbegin */
    return effect_only(tests_flags ? by_condition[parts->opcode & 15] : EFFECT_NONE);
}

static struct effect plain(const uint8_t *bytes, const struct x86_parts *parts, uint64_t next) {
    uint64_t immediate = x86_immediate(bytes, parts);
    unsigned reg = reg_operand(parts);
    unsigned rm = rm_operand(parts);
    switch (parts->opcode) {
    case 0x01:
        return effect_add(rm, rm, reg, 0, 0);
    case 0x03:
        return effect_add(reg, reg, rm, 0, 0);
    case 0x05:
        return effect_add(RAX, RAX, REGISTER_NONE, 0, immediate);
    case 0x29: /* sub */
    case 0x31: /* xor */
    case 0xc1: /* shifts */
        return effect_of(EFFECT_CLOBBER, rm, 0);
    case 0x2c: /* sub and cmp, with al */
    case 0x3c:
        return effect_of(EFFECT_COMPARE, REGISTER_NONE, immediate & 0xff);
    case 0x2d: /* and with eax */
    case 0x3d:
        return effect_of(EFFECT_COMPARE, REGISTER_NONE, immediate);
    case 0x38: /* cmp without an immediate */
    case 0x39:
    case 0x3a:
    case 0x3b:
        return effect_only(EFFECT_COMPARE);
    case 0x63: /* movslq */
        return move(bytes, parts, next, 4);
    case 0x80:
    case 0x81:
    case 0x83:
        return arithmetic_with_immediate(parts, immediate);
    case 0x89:
        return rm == REGISTER_NONE ? effect_store(operand_address(bytes, parts, next))
                                   : effect_copy(rm, reg);
    case 0x8b:
        return move(bytes, parts, next, parts->rex & X86_REX_W ? 8 : 4);
    case 0x8d: /* lea */
        return operand_address(bytes, parts, next);
    case 0xc9: /* leave */
        return effect_only(EFFECT_EPILOGUE);
    case X86_MAP_0F + 0xb6: /* movzx and movsx */
    case X86_MAP_0F + 0xbe:
        return move(bytes, parts, next, 1);
    case X86_MAP_0F + 0xb7:
    case X86_MAP_0F + 0xbf:
        return move(bytes, parts, next, 2);
    default:
        return effect_only(EFFECT_NONE);
    }
}

struct effect x86_64_effect(const uint8_t *bytes, const struct instruction *instruction) {
    struct x86_parts parts;
    uint64_t next = instruction->address + instruction->length;
    if (!x86_split((struct bytes){bytes, instruction->length}, &parts))
        return effect_only(EFFECT_NONE);
    if (instruction->kind == INSTRUCTION_BRANCH)
        return branch(&parts);
    if (instruction->kind == INSTRUCTION_INDIRECT_JUMP)
        return move(bytes, &parts, next, 8);
    if ((parts.opcode & ~7U) == 0x58) /* pop */
        return effect_only(EFFECT_EPILOGUE);
    if ((parts.opcode & ~7U) == 0xb8) /* mov of an immediate */
        return effect_add(full_register(&parts, parts.opcode, X86_REX_B), REGISTER_NONE,
                          REGISTER_NONE, 0, x86_immediate(bytes, &parts));
    return plain(bytes, &parts, next);
}
