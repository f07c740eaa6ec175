/* Machine code. The first byte picks the architecture. The first part is a function, and the rest
 * is what lies after it: tables, callees, a cold part, and at its start an exception table. */
#include "fuzz.h"

#include "structure/code/code.h"

enum {
    START = 0x10000
};

static struct bytes bytes_at(void *self, uint64_t address) {
    const struct bytes *image = self;
    uint64_t offset = address - START;
    if (offset >= image->size)
        return (struct bytes){0};
    return (struct bytes){image->data + offset, image->size - offset};
}

/* The byte before an address decides whether a function starts there. */
static const char *name_at(void *self, uint64_t address) {
    static const char *const names[] = {"abort", "f.cold", "", "g"};
    struct bytes before = bytes_at(self, address - 1);
    if (address == START)
        return ((const struct bytes *)self)->size % 2 ? "f" : "f.cold";
    return before.size && before.data[0] >= 0xfc ? names[before.data[0] - 0xfc] : NULL;
}

static void check_loops(const struct code *code, bool is_known) {
    CHECK(is_known || code->loops.count == 1);
    for (size_t i = 1; i < code->loops.count; i++) {
        const struct instruction *header = code_instruction_at(code, code->loops.items[i].header);
        CHECK(code->loops.items[i].parent < i);
        CHECK(header && header->loop >= i);
    }
    uint64_t address = START;
    for (size_t i = 0; i < code->instructions.count; i++) {
        const struct instruction *instruction = &code->instructions.items[i];
        CHECK(instruction->address == address && instruction->length > 0);
        address += instruction->length;
        CHECK(code_instruction_at(code, address - 1) == instruction);
        CHECK(instruction->loop < code->loops.count && !(instruction->loop && instruction->is_gap));
        uint32_t loop = instruction->loop;
        for (unsigned left = 0; left < instruction->loops_left; left++) {
            CHECK(loop != 0);
            loop = code->loops.items[loop].parent;
        }
    }
    CHECK(code_fit_sample(code, address) == CODE_FIT_UNKNOWN);
}

static void fuzz(struct bytes input) {
    if (input.size < 2)
        return;
    struct bytes rest = {input.data + 1, input.size - 1};
    struct bytes image = rest;
    uint64_t size = take_part(&rest).size;
    struct code_module module = {input.data[0] % 3, &image, bytes_at, name_at,
                                 .toc = START + 0x8000};
    struct code code = {0};
    code_decode(&code, &module,
                (struct code_function){START, size, START + image.size - rest.size});
    check_loops(&code, code_find_loops(&code, &module));
    code_free(&code);
}
