#include "base/chunk_writer.h"

enum {
    CHUNK_SIZE = 256 << 10,
    LEAST_BORROWED = 2 * CHUNK_SIZE, /* less is copied sooner than a thread is waited for */
};

struct chunk {
    struct task task;
    const struct output *output;
    struct buffer bytes;   /* gathered from small pieces */
    struct bytes borrowed; /* or else whole chunks in the memory of the caller, who waits */
    uint64_t position;
    bool has_failed;
    struct error error;
};

static void write_chunk(struct task *task) {
    struct chunk *chunk = (struct chunk *)task;
    struct bytes bytes = chunk->borrowed.size ? chunk->borrowed : buffer_bytes(&chunk->bytes);
    chunk->has_failed = !output_write_at(chunk->output, bytes, chunk->position, &chunk->error);
    chunk->bytes.count = chunk->borrowed.size = 0;
}

/* Hands the current chunk to the workers, and waits until the next one is free. */
static bool advance(struct chunk_writer *writer, struct error *error) {
    struct chunk *chunk = &writer->chunks[writer->current];
    chunk->task.run = write_chunk;
    chunk->output = writer->output;
    size_t size = chunk->bytes.count + chunk->borrowed.size;
    if (size) {
        output_reserve(writer->output, chunk->position + size);
        workers_submit_write(writer->workers, &chunk->task);
    }
    writer->current = (writer->current + 1) % writer->chunk_count;
    chunk = &writer->chunks[writer->current];
    workers_wait(writer->workers, &chunk->task);
    if (chunk->has_failed)
        *error = chunk->error;
    return !chunk->has_failed;
}

bool chunk_writer_put(struct chunk_writer *writer, struct bytes bytes, uint64_t position,
                      struct error *error) {
    if (!writer->chunks) {
        writer->chunk_count = workers_are_few(writer->workers) ? 1 : workers_jobs(writer->workers);
        writer->chunks = allocate(writer->chunk_count, sizeof *writer->chunks);
    }
    struct chunk *borrower = NULL;
    bool done = true;
    while (done && bytes.size) {
        struct chunk *chunk = &writer->chunks[writer->current];
        if (chunk->bytes.count == 0)
            chunk->position = position;
        bool follows = chunk->position + chunk->bytes.count == position;
        size_t size = follows ? MIN(bytes.size, CHUNK_SIZE - position % CHUNK_SIZE) : 0;
        if (size == CHUNK_SIZE && (writer->chunk_count == 1 || bytes.size >= LEAST_BORROWED)) {
            size = bytes.size - bytes.size % CHUNK_SIZE;
            chunk->borrowed = (struct bytes){bytes.data, size};
            borrower = chunk;
        } else {
            buffer_add(&chunk->bytes, bytes.data, size);
        }
        bytes = (struct bytes){bytes.data + size, bytes.size - size};
        position += size;
        if (!follows || position % CHUNK_SIZE == 0)
            done = advance(writer, error);
    }
    if (borrower)
        workers_wait(writer->workers, &borrower->task);
    return done;
}

bool chunk_writer_flush(struct chunk_writer *writer, struct error *error) {
    for (size_t i = 0; i < writer->chunk_count; i++) {
        if (!advance(writer, error))
            return false;
    }
    return true;
}

void chunk_writer_free(struct chunk_writer *writer) {
    for (size_t i = 0; i < writer->chunk_count; i++) {
        workers_wait(writer->workers, &writer->chunks[i].task);
        array_free(&writer->chunks[i].bytes);
    }
    free(writer->chunks);
    *writer = (struct chunk_writer){0};
}
