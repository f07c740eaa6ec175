/* The control flow of NVIDIA's machine code, from sm_70 to sm_121. NVIDIA does not publish its
 * encodings: these are what nvdisasm shows. */
#include "base/text.h"
#include "structure/gpu/makers.h"

#include <stdio.h>

enum {
    FIRST_GENERATION = 70,
    FIRST_WITH_LONG_OFFSETS = 90,
    LAST_GENERATION = 121,
    INSTRUCTION_SIZE = 16,
    ALWAYS = 7, /* the predicate PT */
};

enum nvidia_opcode {
    CALL_ABSOLUTE_BY_REGISTER = 0x343,
    CALL_RELATIVE_BY_REGISTER = 0x344,
    BRA_UNIFORM = 0x547,
    CALL_ABSOLUTE = 0x943,
    CALL_RELATIVE = 0x944,
    BRA = 0x947,
    BRX = 0x949,
    EXIT = 0x94d,
    RET = 0x950,
    BRX_UNIFORM = 0x958,
};

struct cubin_jump_table {
    uint64_t section;     /* its address */
    struct bytes offsets; /* of the targets in it, 32 bits each */
};

/* An instruction has a guard, and one that changes the flow has a second predicate. */
static bool is_conditional(const uint8_t *bytes) {
    return bit_field(load_le32(bytes), 12, 4) != ALWAYS ||
           bit_field(load_le32(bytes + 8), 23, 4) != ALWAYS;
}

/* Bits 34 to 81 count words from the next instruction. From sm_90, bits 16 to 23 lie below them. */
static uint64_t relative_target(unsigned generation, const uint8_t *bytes, uint64_t address) {
    uint64_t words = sign_extend(load_le64(bytes + 4) >> 2, 48);
    if (generation >= FIRST_WITH_LONG_OFFSETS)
        words = words << 8 | bytes[2];
    return address + INSTRUCTION_SIZE + 4 * words;
}

/* BRA.DIV and BRA.CONV branch by whether the warp has diverged. */
static bool depends_on_divergence(const uint8_t *bytes) {
    return bytes[4] & 2;
}

static enum instruction_kind kind_of(struct gpu_binary *binary, const uint8_t *bytes,
                                     struct instruction *instruction) {
    unsigned opcode = bit_field(load_le32(bytes), 0, 12);
    if (opcode == BRA || opcode == BRA_UNIFORM || opcode == CALL_RELATIVE)
        instruction->target = relative_target(binary->generation, bytes, instruction->address);
    switch (opcode) {
    case BRA:
        return is_conditional(bytes) || depends_on_divergence(bytes) ? INSTRUCTION_BRANCH
                                                                     : INSTRUCTION_JUMP;
    case BRA_UNIFORM:
        return INSTRUCTION_BRANCH;
    case BRX:
    case BRX_UNIFORM:
        return INSTRUCTION_INDIRECT_JUMP;
    case EXIT:
    case RET:
        return is_conditional(bytes) ? INSTRUCTION_CONDITIONAL_RETURN : INSTRUCTION_RETURN;
    case CALL_RELATIVE: /* sm_80 to sm_89 also leave long loops with it */
        if (gpu_function_at(binary, instruction->target))
            return INSTRUCTION_CALL;
        return is_conditional(bytes) ? INSTRUCTION_BRANCH : INSTRUCTION_JUMP;
    case CALL_ABSOLUTE: {
        uint32_t callee = id_map_get(&binary->nvidia.callees, instruction->address);
        instruction->target = callee ? binary->functions.items[callee - 1].start : 0;
        return INSTRUCTION_CALL;
    }
    case CALL_ABSOLUTE_BY_REGISTER: /* else it leads out of the binary, as to printf */
        return binary->nvidia.is_linked ? INSTRUCTION_INDIRECT_CALL : INSTRUCTION_CALL;
    case CALL_RELATIVE_BY_REGISTER:
        return INSTRUCTION_INDIRECT_CALL;
    default:
        return INSTRUCTION_PLAIN;
    }
}

static bool decode(void *self, struct bytes bytes, struct instruction *instruction) {
    if (bytes.size < INSTRUCTION_SIZE)
        return false;
    instruction->length = INSTRUCTION_SIZE;
    instruction->kind = (uint8_t)kind_of(self, bytes.data, instruction);
    return true;
}

static bool jump_target(void *self, const struct instruction *jump, size_t number,
                        uint64_t *target) {
    struct gpu_binary *binary = self;
    uint32_t position = id_map_get(&binary->nvidia.jump_tables, jump->address);
    if (!position)
        return false;
    const struct cubin_jump_table *table = &binary->nvidia.tables.items[position - 1];
    size_t count = table->offsets.size / 4;
    *target = number < count ? table->section + load_le32(table->offsets.data + 4 * number)
                             : jump->address + INSTRUCTION_SIZE;
    return number < count + is_conditional(binary->code.bytes_at(self, jump->address).data);
}

/* Each table has the offset of its jump, 4 other bytes, a count and the targets. */
static void add_jump_tables(struct gpu_binary *binary, struct cursor tables, uint64_t section) {
    while (cursor_left(&tables)) {
        uint64_t jump = section + cursor_le32(&tables);
        cursor_le32(&tables);
        struct bytes offsets = cursor_take(&tables, cursor_le32(&tables), 4);
        if (tables.overrun)
            return;
        array_push(&binary->nvidia.tables, (struct cubin_jump_table){section, offsets});
        *id_map_place(&binary->nvidia.jump_tables, jump) = (uint32_t)binary->nvidia.tables.count;
    }
}

/* A record has a format, an attribute and 16 bits, which in one format are the size of the rest. */
static void read_attributes(struct gpu_binary *binary, struct cursor records, uint64_t section) {
    enum {
        FORMAT_SIZED = 4,
        INDIRECT_BRANCH_TARGETS = 0x34
    };
    while (cursor_left(&records) && !records.overrun) {
        uint8_t format = cursor_u8(&records);
        uint8_t attribute = cursor_u8(&records);
        uint16_t size = cursor_le16(&records);
        struct bytes value = cursor_take(&records, format == FORMAT_SIZED ? size : 0, 1);
        if (attribute == INDIRECT_BRANCH_TARGETS)
            add_jump_tables(binary, cursor_over(value), section);
    }
}

/* The loader fills in the targets of absolute calls. */
static void read_callees(struct gpu_binary *binary, const struct elf_section *relocations,
                         uint64_t section) {
    GElf_Rela relocation;
    for (size_t i = 0; gpu_read_relocation(relocations, i, &relocation); i++) {
        const struct device_function *callee =
            gpu_function_at(binary, gpu_symbol_address(binary, GELF_R_SYM(relocation.r_info)) +
                                        (uint64_t)relocation.r_addend);
        if (callee)
            *id_map_place(&binary->nvidia.callees, section + relocation.r_offset) =
                (uint32_t)(callee - binary->functions.items) + 1;
    }
}

void nvidia_prepare(struct gpu_binary *binary) {
    const GElf_Ehdr *header = &binary->file.header;
    unsigned model = bit_field(header->e_flags, header->e_ident[EI_ABIVERSION] >= 8 ? 8 : 0, 8);
    snprintf(binary->architecture, sizeof binary->architecture, "sm_%u", model);
    binary->generation = model >= FIRST_GENERATION && model <= LAST_GENERATION ? model : 0;
    binary->code.decode = decode;
    binary->code.jump_target = jump_target;
    for (size_t i = 0; i < binary->functions.count; i++) {
        const struct device_function *function = &binary->functions.items[i];
        binary->nvidia.is_linked |=
            !function->is_kernel && gpu_starts_section(binary, function->start);
    }
    for (size_t i = 0; i < binary->file.sections.count; i++) {
        const struct elf_section *section = &binary->file.sections.items[i];
        const struct elf_section *code = gpu_section(binary, section->header.sh_info);
        if (!code || !(code->header.sh_flags & SHF_EXECINSTR))
            continue;
        if (text_starts_with(section->name, ".nv.info."))
            read_attributes(binary, cursor_over(section->bytes), code->header.sh_offset);
        else
            read_callees(binary, section, code->header.sh_offset);
    }
}
