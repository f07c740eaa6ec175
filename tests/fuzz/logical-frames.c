/* The frames of interpreted code. Any address has a chain, even after a fault in the file. */
#include "fuzz.h"

#include "structure/logical.h"

static void fuzz(struct bytes input) {
    struct logical_frames frames = {0};
    struct error error;
    logical_frames_read(&frames, input, &error);
    for (uint64_t id = 0; id < 8; id++) {
        struct chain chain = {0};
        logical_frames_find(&frames, id << 32 | (input.size % 2), &chain);
        CHECK(chain.count > 0);
        array_free(&chain);
    }
    logical_frames_free(&frames);
}
