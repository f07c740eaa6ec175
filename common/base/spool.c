#include "base/spool.h"

#include "base/file.h"
#include "base/output.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = 256 << 10
};

bool spool_create_file(struct spool *spool, struct error *error) {
    const char *directory = spool->directory ? spool->directory : getenv("TMPDIR");
    if (!directory || !*directory)
        directory = "/tmp";
    char *path = format_string("%s/.hpc-spool-XXXXXX", directory);
    spool->name = format_string("temporary file in %s", directory);
    spool->descriptor = mkostemp(path, O_CLOEXEC);
    bool done = (spool->descriptor >= 0 && unlink(path) == 0) || fail_errno(error, spool->name);
    free(path);
    return done;
}

/* The file grows by whole chunks, which the kernel writes, reads and frees in half the time. */
bool spool_append(struct spool *spool, struct bytes bytes, struct error *error) {
    struct buffer *recent = &spool->recent;
    size_t limit = spool->name ? CHUNK_SIZE : MAX(spool->memory_limit, CHUNK_SIZE);
    spool->size += bytes.size;
    if (recent->count + bytes.size > CHUNK_SIZE)
        array_reserve(recent, limit); /* all at once, it gets huge pages */
    if (recent->count + bytes.size > limit) {
        if (!spool->name && !spool_create_file(spool, error))
            return false;
        size_t head = MIN((CHUNK_SIZE - recent->count % CHUNK_SIZE) % CHUNK_SIZE, bytes.size);
        size_t tail = (bytes.size - head) % CHUNK_SIZE;
        buffer_add(recent, bytes.data, head);
        if (!write_fully(spool->descriptor, buffer_bytes(recent)) ||
            !write_fully(spool->descriptor,
                         (struct bytes){bytes.data + head, bytes.size - head - tail}))
            return fail_errno(error, spool->name);
        recent->count = 0;
        if (recent->capacity > 2 * CHUNK_SIZE)
            array_free(recent);
        bytes = (struct bytes){bytes.data + bytes.size - tail, tail};
    }
    buffer_add(recent, bytes.data, bytes.size);
    return true;
}

bool spool_read(const struct spool *spool, uint64_t position, void *into, size_t size,
                struct error *error) {
    uint64_t file_size = spool->size - spool->recent.count;
    size_t in_file = MIN(size, file_size - MIN(position, file_size));
    if (in_file < size)
        memcpy((uint8_t *)into + in_file, spool->recent.items + (position + in_file - file_size),
               size - in_file);
    return read_fully_at(spool->descriptor, spool->name, position, into, in_file, error);
}

void spool_close(struct spool *spool) {
    if (spool->name && spool->descriptor >= 0)
        close(spool->descriptor);
    free(spool->name);
    array_free(&spool->recent);
    *spool = (struct spool){0};
}
