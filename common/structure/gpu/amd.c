/* The lengths and the control flow of AMD's machine code, from gfx9 to gfx12. The names of the
 * encodings are those of AMD's manuals. */
#include "structure/gpu/makers.h"

#include <stdio.h>

/* Operands that announce one more word. */
enum {
    DPP8 = 233,
    DPP8_FETCHING_INACTIVE = 234,
    SDWA = 249,
    DPP = 250,
    LITERAL = 255,
};

/* The scalar encodings, by bits 23 to 31. */
enum {
    S_ADD_U32 = 0x100,
    FIRST_SOPK = 0x160,
    SOP1 = 0x17d,
    SOPC = 0x17e,
    SOPP = 0x17f,
};

struct amd_opcodes {
    uint8_t end, branch, first_condition;  /* of SOPP; there are six conditions */
    uint8_t move, get_pc, set_pc, swap_pc; /* of SOP1 */
    uint8_t set_register;                  /* of SOPK; it has a literal */
    uint8_t multiply_adds[3];              /* of VOP2; each starts a pair that has a literal */
    uint8_t scalar_memory;                 /* bits 26 to 31 of SMEM */
};

static const struct amd_opcodes *opcodes_of(unsigned generation) {
    static const struct amd_opcodes gfx9 = {1, 2, 4, 1, 28, 29, 30, 20, {23, 36, 36}, 0x30};
    static const struct amd_opcodes gfx10 = {1, 2, 4, 4, 31, 32, 33, 21, {32, 44, 55}, 0x3d};
    static const struct amd_opcodes gfx11 = {48, 32, 33, 1, 71, 72, 73, 19, {44, 55, 55}, 0x3d};
    return generation == 9 ? &gfx9 : generation == 10 ? &gfx10 : &gfx11;
}

static bool adds_word(uint32_t operand) {
    return operand == LITERAL || operand == DPP || operand == SDWA || operand == DPP8 ||
           operand == DPP8_FETCHING_INACTIVE;
}

/* VOP1, VOP2 and VOPC. */
static unsigned short_vector_words(unsigned generation, uint32_t word) {
    const struct amd_opcodes *opcodes = opcodes_of(generation);
    for (size_t i = 0; i < LENGTH(opcodes->multiply_adds); i++) {
        if (bit_field(word, 25, 6) - opcodes->multiply_adds[i] < 2)
            return 2;
    }
    return 1U + adds_word(bit_field(word, 0, 9));
}

static unsigned scalar_words(unsigned generation, uint32_t word) {
    enum {
        S_FMAAK_F32 = 0x145 /* s_fmamk_f32 follows */
    };
    uint32_t encoding = word >> 23;
    if (encoding == SOPP)
        return 1;
    if (encoding == SOP1)
        return 1U + (bit_field(word, 0, 8) == LITERAL);
    if (encoding >= FIRST_SOPK && encoding != SOPC)
        return 1U + (encoding - FIRST_SOPK == opcodes_of(generation)->set_register);
    return 1U + (bit_field(word, 0, 8) == LITERAL || bit_field(word, 8, 8) == LITERAL ||
                 (generation >= 11 && encoding - S_FMAAK_F32 < 2));
}

/* VOP3 and VOP3P, from gfx10 on. */
static unsigned long_vector_words(uint32_t second) {
    return 2U + (adds_word(bit_field(second, 0, 9)) || bit_field(second, 9, 9) == LITERAL ||
                 bit_field(second, 18, 9) == LITERAL);
}

/* VOPD is two operations. Numbers 1 and 2 are the multiply-adds with a literal. */
static unsigned dual_words(uint32_t word, uint32_t second) {
    return 2U + (bit_field(word, 0, 9) == LITERAL || bit_field(second, 0, 9) == LITERAL ||
                 bit_field(word, 22, 4) - 1 < 2 || bit_field(word, 17, 5) - 1 < 2);
}

static unsigned count_words(unsigned generation, uint32_t word, uint32_t second) {
    if (word >> 31 == 0)
        return short_vector_words(generation, word);
    if (word >> 30 == 2)
        return scalar_words(generation, word);
    if (generation == 9)
        return word >> 26 == 0x35 ? 1 : 2; /* VINTRP */
    switch (word >> 26) {
    case 0x32: /* VINTRP, later VOPD */
        return generation == 10 ? 1 : dual_words(word, second);
    case 0x33: /* VOP3P, VINTERP and LDSDIR */
        return word >> 24 == 0xcc ? long_vector_words(second) : word >> 24 == 0xcd ? 2 : 1;
    case 0x35:
        return long_vector_words(second);
    case 0x3c: /* MIMG lists further address registers */
        return 2 + (generation == 10 ? bit_field(word, 1, 2) : bit_field(word, 0, 1));
    case 0x31: /* VBUFFER */
    case 0x34: /* VIMAGE */
    case 0x39: /* VSAMPLE */
    case 0x3b: /* VFLAT */
        return generation >= 12 ? 3 : 2;
    default:
        return 2;
    }
}

static void decode_branch(const struct amd_opcodes *opcodes, uint32_t word,
                          struct instruction *instruction) {
    uint32_t opcode = bit_field(word, 16, 7);
    if (opcode == opcodes->end)
        instruction->kind = INSTRUCTION_RETURN;
    else if (opcode == opcodes->branch)
        instruction->kind = INSTRUCTION_JUMP;
    else if (opcode - opcodes->first_condition < 6)
        instruction->kind = INSTRUCTION_BRANCH;
    if (instruction_is_direct(instruction))
        instruction->target = instruction->address + 4 + 4 * sign_extend(word, 16);
}

/* Calls and long jumps go through a pair of registers, which s_getpc and an addition have loaded.
 * One load may serve several calls. */
static void decode_move(struct gpu_binary *binary, uint32_t word, struct instruction *instruction) {
    const struct amd_opcodes *opcodes = opcodes_of(binary->generation);
    uint64_t *addresses = binary->amd.addresses;
    uint32_t opcode = bit_field(word, 8, 8);
    uint32_t source = bit_field(word, 0, 8);
    uint64_t address = source < AMD_SCALAR_REGISTERS ? addresses[source] : 0;
    if (opcode == opcodes->set_pc) {
        instruction->kind = address ? INSTRUCTION_JUMP : INSTRUCTION_RETURN;
        instruction->target = address;
        addresses[source % AMD_SCALAR_REGISTERS] = 0;
        return;
    }
    if (opcode == opcodes->swap_pc) {
        bool is_known = gpu_function_at(binary, address);
        instruction->kind = is_known ? INSTRUCTION_CALL : INSTRUCTION_INDIRECT_CALL;
        instruction->target = is_known ? address : 0;
    }
    addresses[bit_field(word, 16, 7)] = opcode == opcodes->get_pc ? instruction->address + 4
                                        : opcode == opcodes->move ? address
                                                                  : 0;
}

/* Follows the other instructions with which a compiler puts an address into a scalar register. */
static void follow_registers(struct gpu_binary *binary, uint32_t word, uint32_t second) {
    enum {
        VOP1 = 0x3f,
        V_READFIRSTLANE_B32 = 2
    };
    uint64_t *addresses = binary->amd.addresses;
    uint32_t source = bit_field(word, 0, 8);
    if (word >> 23 == S_ADD_U32 && bit_field(word, 8, 8) == LITERAL &&
        source < AMD_SCALAR_REGISTERS && addresses[source])
        addresses[bit_field(word, 16, 7)] = addresses[source] + sign_extend(second, 32);
    else if (word >> 30 == 2 && word >> 23 < FIRST_SOPK)
        addresses[bit_field(word, 16, 7)] = 0;
    else if (word >> 26 == opcodes_of(binary->generation)->scalar_memory)
        addresses[bit_field(word, 6, 7)] = 0;
    else if (word >> 25 == VOP1 && bit_field(word, 9, 8) == V_READFIRSTLANE_B32)
        addresses[bit_field(word, 17, 7)] = 0;
}

static bool decode(void *self, struct bytes bytes, struct instruction *instruction) {
    struct gpu_binary *binary = self;
    struct cursor cursor = cursor_over(bytes);
    uint32_t word = cursor_le32(&cursor);
    uint32_t second = cursor_le32(&cursor);
    instruction->length = (uint8_t)(4 * count_words(binary->generation, word, second));
    if (word >> 23 == SOPP)
        decode_branch(opcodes_of(binary->generation), word, instruction);
    else if (word >> 23 == SOP1)
        decode_move(binary, word, instruction);
    else
        follow_registers(binary, word, second);
    return instruction->length <= bytes.size;
}

/* A kernel NAME has a descriptor NAME.kd, which holds the distance to its entry. */
static void mark_kernels(struct gpu_binary *binary) {
    enum {
        DESCRIPTOR_SIZE = 64,
        ENTRY_FIELD = 16
    };
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(binary->symbols, i, &symbol); i++) {
        struct cursor descriptor = cursor_over(elf_file_bytes_at(&binary->file, symbol.st_value));
        cursor_take(&descriptor, ENTRY_FIELD, 1);
        const struct device_function *kernel =
            gpu_function_at(binary, symbol.st_value + cursor_le64(&descriptor));
        if (kernel && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT &&
            symbol.st_size == DESCRIPTOR_SIZE)
            binary->functions.items[kernel - binary->functions.items].is_kernel = true;
    }
}

/* The numbers are LLVM's EF_AMDGPU_MACH, which follow no order. */
static unsigned generation_of(unsigned model) {
    static const uint8_t models[][16] = {
        {0x2c, 0x2d, 0x2e, 0x2f, 0x30, 0x31, 0x32, 0x3f, 0x40, 0x4b, 0x4c, 0x4f, 0x51, 0x5f},
        {0x33, 0x34, 0x35, 0x36, 0x37, 0x38, 0x39, 0x3d, 0x3e, 0x42, 0x45, 0x52, 0x53},
        {0x41, 0x43, 0x44, 0x46, 0x47, 0x4a, 0x54, 0x55, 0x58},
        {0x48, 0x4e, 0x59},
    };
    for (unsigned i = 0; model && i < LENGTH(models); i++) {
        if (memchr(models[i], (int)model, sizeof models[i]))
            return 9 + i;
    }
    return 0;
}

void amd_prepare(struct gpu_binary *binary) {
    unsigned model = bit_field(binary->file.header.e_flags, 0, 8);
    snprintf(binary->architecture, sizeof binary->architecture, "AMD's architecture %#x", model);
    binary->generation = generation_of(model);
    binary->code.decode = decode;
    mark_kernels(binary);
}
