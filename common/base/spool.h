/* Bytes that are kept for a second pass. The first stay in memory. The rest go to an unlinked
 * temporary file, which lies beside the output, where there is room, or else in $TMPDIR. A zeroed
 * spool is empty. */
#ifndef BASE_SPOOL_H
#define BASE_SPOOL_H

#include "base/buffer.h"

struct spool {
    const char *directory; /* borrowed; NULL for $TMPDIR */
    size_t memory_limit;   /* it may change between calls */
    uint64_t size;         /* and so the position of what is appended next */

    struct buffer kept;   /* the first bytes, as far as the limit allowed */
    struct buffer recent; /* the bytes that follow those in the file */
    char *name;           /* for messages; NULL until there is a file */
    int descriptor;
};

/* Only for a caller that wants the descriptor: spool_append() makes the file when it is needed. */
bool spool_create_file(struct spool *spool, struct error *error);

bool spool_append(struct spool *spool, struct bytes bytes, struct error *error);

/* Safe from several threads. */
bool spool_read(const struct spool *spool, uint64_t position, void *into, size_t size,
                struct error *error);

void spool_close(struct spool *spool);

#endif
