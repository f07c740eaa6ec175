#include "structure/code/code.h"

#include "structure/code/nesting.h"

enum {
    BYTES_PER_INDEX = 8
};

/* Instructions are numbered with 32 bits, and no compiler comes near this. */
static const uint64_t largest_function = (uint64_t)1 << 28;

struct code_scratch {
    struct flow flow;
    struct nesting nesting;
};

void code_decode(struct code *code, const struct code_module *module,
                 struct code_function function) {
    struct bytes bytes = module->bytes_at(module->self, function.address);
    bytes.size = MIN(bytes.size, MIN(function.size, largest_function));
    code->function = function;
    code->bytes = bytes;
    code->instructions.count = 0;
    code->by_offset.count = 0;
    code->loops.count = 0;
    array_push(&code->loops, (struct code_loop){.header = function.address});

    size_t offset = 0;
    while (offset < bytes.size) {
        uint32_t number = (uint32_t)code->instructions.count;
        array_reserve(&code->instructions, (size_t)number + 1);
        struct instruction *instruction = &code->instructions.items[number];
        struct bytes rest = {bytes.data + offset, bytes.size - offset};
        if (!instruction_decode(module->architecture, rest, function.address + offset, instruction))
            break;
        code->instructions.count++;
        offset += instruction->length;
        while (code->by_offset.count * BYTES_PER_INDEX < offset)
            array_push(&code->by_offset, number);
    }
    code->is_whole = offset == function.size;
}

bool code_find_loops(struct code *code, const struct code_module *module) {
    if (!code->scratch)
        code->scratch = allocate(1, sizeof *code->scratch);
    struct code_scratch *scratch = code->scratch;
    code->loops.count = 1;
    return code->instructions.count && flow_build(&scratch->flow, code, module) &&
           nesting_find(&scratch->nesting, &scratch->flow, code);
}

const struct instruction *code_instruction_at(const struct code *code, uint64_t address) {
    uint64_t slot = (address - code->function.address) / BYTES_PER_INDEX;
    if (slot >= code->by_offset.count)
        return NULL;
    for (size_t i = code->by_offset.items[slot]; i < code->instructions.count; i++) {
        const struct instruction *instruction = &code->instructions.items[i];
        if (address - instruction->address < instruction->length)
            return instruction;
    }
    return NULL;
}

enum code_fit code_fit_sample(const struct code *code, uint64_t address) {
    const struct instruction *instruction = code_instruction_at(code, address);
    if (!instruction)
        return CODE_FIT_UNKNOWN;
    return instruction->address == address ? CODE_FITS : CODE_MISFITS;
}

enum code_fit code_fit_call(const struct code *code, uint64_t address) {
    const struct instruction *instruction = code_instruction_at(code, address);
    if (!instruction)
        return CODE_FIT_UNKNOWN;
    bool is_last_byte = address == instruction->address + instruction->length - 1;
    return instruction_is_call(instruction) && is_last_byte ? CODE_FITS : CODE_MISFITS;
}

void code_free(struct code *code) {
    if (code->scratch) {
        flow_free(&code->scratch->flow);
        nesting_free(&code->scratch->nesting);
    }
    free(code->scratch);
    array_free(&code->instructions);
    array_free(&code->by_offset);
    array_free(&code->loops);
    *code = (struct code){0};
}
