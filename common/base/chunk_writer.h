/* Writes a large file on worker threads. Consecutive bytes are gathered into chunks of a fixed size
 * at aligned places, which takes the kernel about half the time. Set `output` and `workers`, which
 * are borrowed, in a zeroed struct; the output need not be open before the first bytes come. */
#ifndef BASE_CHUNK_WRITER_H
#define BASE_CHUNK_WRITER_H

#include "base/output.h"
#include "base/workers.h"

struct chunk;

struct chunk_writer {
    struct output *output;
    struct workers *workers;

    struct chunk *chunks; /* a ring */
    size_t chunk_count, current;
};

/* The bytes are not needed afterwards. No place may be written twice. A failure may be that of an
 * earlier call. */
bool chunk_writer_put(struct chunk_writer *writer, struct bytes bytes, uint64_t position,
                      struct error *error);

/* Returns once all bytes are in the file. */
bool chunk_writer_flush(struct chunk_writer *writer, struct error *error);

/* Call this before the output is closed and the workers are destroyed. */
void chunk_writer_free(struct chunk_writer *writer);

#endif
