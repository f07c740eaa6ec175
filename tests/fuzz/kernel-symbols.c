/* A kernel's list of symbols, plain or compressed: each function is found at its own address. */
#include "fuzz.h"

#include "structure/elf/symbols.h"

static void fuzz(struct bytes input) {
    struct symbols symbols = {0};
    struct error error;
    bool is_sound = symbols_read_kernel(&symbols, input, &error);
    for (size_t i = 0; is_sound && i < symbols.ranges.count; i++) {
        uint64_t start = symbols.ranges.items[i].start;
        const struct range *found = ranges_find(&symbols.ranges, start);
        CHECK(start == UINT64_MAX ||
              (found == &symbols.ranges.items[i] && *symbols.names.items[found->id]));
    }
    symbols_free(&symbols);
}
