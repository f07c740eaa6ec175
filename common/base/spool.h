/* An unlinked temporary file for an emitter's second pass. It lies beside the output, where there
 * is room, or in $TMPDIR if there is no output directory. */
#ifndef BASE_SPOOL_H
#define BASE_SPOOL_H

#include "base/buffer.h"

struct spool {
    int descriptor;
    uint64_t size; /* and so the position of what is appended next */
    char *name;
};

bool spool_open(struct spool *spool, const char *directory, struct error *error);
bool spool_append(struct spool *spool, struct bytes bytes, struct error *error);

/* Safe from several threads. */
bool spool_read(const struct spool *spool, uint64_t position, void *into, size_t size,
                struct error *error);

void spool_close(struct spool *spool);

#endif
