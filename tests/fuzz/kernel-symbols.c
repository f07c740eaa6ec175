/* A kernel's list of symbols, plain or compressed: each function is found at its own address. */
#include "fuzz.h"

#include "structure/symbols.h"

static void fuzz(struct bytes input) {
    struct symbols symbols = {0};
    struct chain chain = {0};
    struct error error;
    bool is_sound = symbols_read_kernel(&symbols, input, &error);
    for (size_t i = 0; is_sound && i < symbols.ranges.count; i++) {
        uint64_t start = symbols.ranges.items[i].start;
        symbols_find(&symbols, start, SCOPE_FUNCTION, &chain);
        CHECK(start == UINT64_MAX || (chain.count == i + 1 && chain.items[i].address == start));
    }
    array_free(&chain);
    symbols_free(&symbols);
}
