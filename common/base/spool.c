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

static void keep(struct spool *spool, struct bytes bytes) {
    struct buffer *kept = &spool->kept;
    if (kept->count + bytes.size > MAX(kept->capacity, CHUNK_SIZE)) {
        struct buffer small = *kept;
        *kept = (struct buffer){allocate_huge(spool->memory_limit), 0, spool->memory_limit};
        buffer_add(kept, small.items, small.count);
        array_free(&small);
    }
    buffer_add(kept, bytes.data, bytes.size);
}

/* The file grows by whole chunks, which the kernel writes, reads and frees in half the time. */
bool spool_append(struct spool *spool, struct bytes bytes, struct error *error) {
    struct buffer *recent = &spool->recent;
    bool has_kept_all = spool->kept.count == spool->size;
    spool->size += bytes.size;
    if (has_kept_all && spool->size <= spool->memory_limit) {
        keep(spool, bytes);
        return true;
    }
    if (recent->count + bytes.size > CHUNK_SIZE) {
        if (!spool->name && !spool_create_file(spool, error))
            return false;
        size_t head = CHUNK_SIZE - recent->count;
        size_t tail = (bytes.size - head) % CHUNK_SIZE;
        buffer_add(recent, bytes.data, head);
        if (!write_fully(spool->descriptor, buffer_bytes(recent)) ||
            !write_fully(spool->descriptor,
                         (struct bytes){bytes.data + head, bytes.size - head - tail}))
            return fail_errno(error, spool->name);
        recent->count = 0;
        bytes = (struct bytes){bytes.data + bytes.size - tail, tail};
    }
    buffer_add(recent, bytes.data, bytes.size);
    return true;
}

bool spool_read(const struct spool *spool, uint64_t position, void *into, size_t size,
                struct error *error) {
    uint64_t end = position + size;
    uint64_t file_start = MIN(MAX(spool->kept.count, position), end);
    uint64_t recent_start = spool->size - spool->recent.count;
    uint64_t file_end = MIN(MAX(recent_start, position), end);
    uint8_t *to = into;
    if (position < file_start)
        memcpy(to, spool->kept.items + position, file_start - position);
    if (file_end < end)
        memcpy(to + (file_end - position), spool->recent.items + (file_end - recent_start),
               end - file_end);
    return file_start == file_end ||
           read_fully_at(spool->descriptor, spool->name, file_start - spool->kept.count,
                         to + (file_start - position), file_end - file_start, error);
}

void spool_close(struct spool *spool) {
    if (spool->name && spool->descriptor >= 0)
        close(spool->descriptor);
    free(spool->name);
    array_free(&spool->kept);
    array_free(&spool->recent);
    *spool = (struct spool){0};
}
