/* NDJSON streams, and the zstd frames around any stream. */
#include "streams.h"

static void fuzz(struct bytes input) {
    fuzz_stream(input);
}
