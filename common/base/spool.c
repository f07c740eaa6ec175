#include "base/spool.h"

#include "base/file.h"
#include "base/output.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    USUAL_MEMORY_LIMIT = 256 << 10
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

bool spool_append(struct spool *spool, struct bytes bytes, struct error *error) {
    size_t limit = spool->memory_limit ? spool->memory_limit : USUAL_MEMORY_LIMIT;
    spool->size += bytes.size;
    if (spool->recent.count + bytes.size <= limit) {
        if (spool->recent.count + bytes.size > USUAL_MEMORY_LIMIT)
            array_reserve(&spool->recent, limit); /* all at once, it gets huge pages */
        buffer_add(&spool->recent, bytes.data, bytes.size);
        return true;
    }
    if (!spool->name && !spool_create_file(spool, error))
        return false;
    bool done = write_fully(spool->descriptor, buffer_bytes(&spool->recent)) &&
                write_fully(spool->descriptor, bytes);
    spool->recent.count = 0;
    return done || fail_errno(error, spool->name);
}

bool spool_read(const struct spool *spool, uint64_t position, void *into, size_t size,
                struct error *error) {
    uint64_t file_size = spool->size - spool->recent.count;
    if (size && position >= file_size) {
        memcpy(into, spool->recent.items + (position - file_size), size);
        return true;
    }
    return read_fully_at(spool->descriptor, spool->name, position, into, size, error);
}

void spool_close(struct spool *spool) {
    if (spool->name && spool->descriptor >= 0)
        close(spool->descriptor);
    free(spool->name);
    array_free(&spool->recent);
    *spool = (struct spool){0};
}
