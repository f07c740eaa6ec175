/* The bytes of one input file or pipe, decompressed where they are zstd. Plain and compressed
 * streams may follow each other. Errors do not name the file. */
#ifndef STREAM_SOURCE_H
#define STREAM_SOURCE_H

#include "base/buffer.h"

struct window {
    struct buffer bytes;
    size_t consumed;
};

struct source {
    int descriptor; /* -1 when all bytes were given at the start */
    struct window raw, decompressed;
    struct ZSTD_DCtx_s *zstd;
    bool is_compressed, is_within_frame;
};

/* "-" is standard input. */
bool source_open(struct source *source, const char *path, struct error *error);
void source_open_bytes(struct source *source, struct bytes bytes);
void source_close(struct source *source);

/* Between streams: switches to or from decompression as the next bytes require. */
bool source_detect(struct source *source, struct error *error);

/* Gives at least `wanted` bytes, fewer only at the end. They stay valid until the next peek.
 * Memory grows with the bytes that arrive, not with `wanted`. */
bool source_peek(struct source *source, size_t wanted, struct bytes *bytes, struct error *error);

static inline void source_consume(struct source *source, size_t size) {
    (source->is_compressed ? &source->decompressed : &source->raw)->consumed += size;
}

#endif
