/* The control flow of the machine code of Intel's Xe GPUs. A branch there parks some channels of a
 * thread, and the others go on: the flow is taken to be that of one channel. */
#include "base/text.h"
#include "structure/gpu/makers.h"

#include <stdio.h>

enum intel_generation {
    XE = 1, /* Xe-LP, Xe-HP and Xe-HPG */
    XE_HPC, /* and Xe2; the predicate has fewer bits */
};

enum intel_opcode {
    JMPI = 0x20,
    IF = 0x22,
    ELSE = 0x24,
    WHILE = 0x27,
    BREAK = 0x28,
    CONT = 0x29,
    CALLA = 0x2b,
    CALL = 0x2c,
    RET = 0x2d,
    GOTO = 0x2e,
    SEND = 0x31,
    SENDC = 0x32,
};

enum {
    COMPACT_SIZE = 8,
    FULL_SIZE = 16,
};

static bool has_bit(const uint8_t *bytes, unsigned bit) {
    return bytes[bit / 8] >> bit % 8 & 1;
}

/* JIP is where the thread goes on if no channel is left, and UIP where the parked ones do. */
static void decode_full(unsigned generation, const uint8_t *bytes,
                        struct instruction *instruction) {
    enum {
        END_OF_THREAD = 34,
        HAS_IMMEDIATE = 46
    };
    uint32_t word = load_le32(bytes);
    bool is_predicated = generation == XE ? bit_field(word, 24, 4) : bit_field(word, 26, 2);
    uint64_t uip = instruction->address + sign_extend(load_le32(bytes + 8), 32);
    uint64_t jip = instruction->address + sign_extend(load_le32(bytes + 12), 32);
    enum instruction_kind jump = is_predicated ? INSTRUCTION_BRANCH : INSTRUCTION_JUMP;
    enum instruction_kind kind = INSTRUCTION_PLAIN;
    uint64_t target = jip;
    switch (bit_field(word, 0, 7)) {
    case JMPI:
        kind = has_bit(bytes, HAS_IMMEDIATE) ? jump : INSTRUCTION_INDIRECT_JUMP;
        break;
    case GOTO:
    case CONT:
        kind = jump;
        target = uip;
        break;
    case BREAK: /* its UIP is the loop's `while` */
        kind = jump;
        target = uip + FULL_SIZE;
        break;
    case IF:
    case ELSE:
    case WHILE:
        kind = INSTRUCTION_BRANCH;
        break;
    case CALL:
        kind = has_bit(bytes, HAS_IMMEDIATE) ? INSTRUCTION_CALL : INSTRUCTION_INDIRECT_CALL;
        break;
    case CALLA:
        kind = INSTRUCTION_INDIRECT_CALL;
        break;
    case RET:
        kind = is_predicated ? INSTRUCTION_CONDITIONAL_RETURN : INSTRUCTION_RETURN;
        break;
    case SEND:
    case SENDC:
        kind = has_bit(bytes, END_OF_THREAD) ? INSTRUCTION_RETURN : INSTRUCTION_PLAIN;
        break;
    default:
        break;
    }
    instruction->kind = (uint8_t)kind;
    instruction->target = instruction_is_direct(instruction) ? target : 0;
}

/* Nothing that changes the flow has a compact form. */
static bool decode(void *self, struct bytes bytes, struct instruction *instruction) {
    enum {
        IS_COMPACT = 29
    };
    if (bytes.size < COMPACT_SIZE)
        return false;
    instruction->length = has_bit(bytes.data, IS_COMPACT) ? COMPACT_SIZE : FULL_SIZE;
    if (instruction->length == FULL_SIZE && bytes.size >= FULL_SIZE)
        decode_full(((const struct gpu_binary *)self)->generation, bytes.data, instruction);
    return instruction->length <= bytes.size;
}

/* A subroutine lies within the symbol of its kernel, and only the calls tell where it starts. */
static void add_subroutines(struct gpu_binary *binary) {
    struct code code = {0};
    for (size_t i = 0, count = binary->functions.count; i < count; i++) {
        struct device_function whole = binary->functions.items[i];
        gpu_binary_decode(binary, &whole, &code);
        for (size_t j = 0; j < code.instructions.count; j++) {
            const struct instruction *call = &code.instructions.items[j];
            if (call->kind == INSTRUCTION_CALL && code_fit_sample(&code, call->target) == CODE_FITS)
                array_push(&binary->functions,
                           (struct device_function){call->target, whole.end, whole.name,
                                                    whole.symbol,
                                                    .offset = call->target - whole.start});
        }
    }
    code_free(&code);
    gpu_settle_functions(binary);
}

/* The first of the notes; 0 if there is none. */
static uint32_t read_product_family(const struct elf_file *file) {
    enum {
        PRODUCT_FAMILY = 1
    };
    const struct elf_section *section = elf_file_section(file, ".note.intelgt.compat");
    struct cursor notes = cursor_over(section ? section->bytes : (struct bytes){0});
    while (cursor_left(&notes) && !notes.overrun) {
        uint64_t name_size = cursor_le32(&notes);
        uint64_t value_size = cursor_le32(&notes);
        uint32_t type = cursor_le32(&notes);
        cursor_take(&notes, (name_size + 3) / 4, 4);
        struct cursor value = cursor_over(cursor_take(&notes, (value_size + 3) / 4, 4));
        if (type == PRODUCT_FAMILY)
            return cursor_le32(&value);
    }
    return 0;
}

void intel_prepare(struct gpu_binary *binary) {
    static const struct {
        uint32_t first_family, last_family;
        enum intel_generation generation;
        const char *platform;
    } products[] = {
        {29, 33, XE, "xe"},            /* Tiger Lake to Alder Lake */
        {1210, 1210, XE, "xe"},        /* DG1 */
        {1250, 1250, XE, "xehp"},      /* Arctic Sound */
        {1270, 1270, XE, "xehpg"},     /* Alchemist */
        {1271, 1271, XE_HPC, "xehpc"}, /* Ponte Vecchio */
        {1272, 1273, XE, "xehpg"},     /* Meteor Lake and Arrow Lake */
        {1274, 1275, XE_HPC, "xe2"},   /* Battlemage and Lunar Lake */
    };
    uint32_t family = read_product_family(&binary->file);
    snprintf(binary->architecture, sizeof binary->architecture, "Intel's product %u", family);
    for (size_t i = 0; i < LENGTH(products); i++) {
        if (family >= products[i].first_family && family <= products[i].last_family) {
            binary->generation = products[i].generation;
            binary->intel.platform = products[i].platform;
        }
    }
    binary->code.decode = decode;
    /* Each kernel has a section that is named after it. */
    for (size_t i = 0; i < binary->functions.count; i++) {
        struct device_function *function = &binary->functions.items[i];
        const struct range *code = ranges_find(&binary->file.code, function->start);
        const char *section = binary->file.sections.items[code->id].name;
        function->is_kernel = text_starts_with(section, ".text.") &&
                              strcmp(section + strlen(".text."), function->name) == 0;
    }
    add_subroutines(binary);
}
