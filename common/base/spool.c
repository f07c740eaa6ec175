#include "base/spool.h"

#include "base/output.h"

#include <errno.h>
#include <unistd.h>

bool spool_open(struct spool *spool, const char *directory, struct error *error) {
    if (!directory)
        directory = getenv("TMPDIR");
    if (!directory || !*directory)
        directory = "/tmp";
    char *path = format_string("%s/.hpc-spool-XXXXXX", directory);
    *spool = (struct spool){.name = format_string("temporary file in %s", directory)};
    spool->descriptor = mkstemp(path);
    bool done = (spool->descriptor >= 0 && unlink(path) == 0) || fail_errno(error, spool->name);
    free(path);
    if (!done)
        spool_close(spool);
    return done;
}

bool spool_append(struct spool *spool, struct bytes bytes, struct error *error) {
    spool->size += bytes.size;
    return write_fully(spool->descriptor, bytes) || fail_errno(error, spool->name);
}

bool spool_read(const struct spool *spool, uint64_t position, void *into, size_t size,
                struct error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t got =
            pread(spool->descriptor, (char *)into + done, size - done, (off_t)(position + done));
        if (got == 0)
            return fail(error, "%s: shorter than what was written", spool->name);
        if (got < 0 && errno != EINTR)
            return fail_errno(error, spool->name);
        done += got < 0 ? 0 : (size_t)got;
    }
    return true;
}

void spool_close(struct spool *spool) {
    if (spool->name && spool->descriptor >= 0)
        close(spool->descriptor);
    free(spool->name);
    *spool = (struct spool){0};
}
