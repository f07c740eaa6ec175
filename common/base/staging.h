/* Files of one directory that take their places together, once all have been written, so that a
 * failure on the way leaves the earlier ones as they were. Set `directory`, which is borrowed, in a
 * zeroed struct. It owns its outputs. */
#ifndef BASE_STAGING_H
#define BASE_STAGING_H

#include "base/output.h"

struct staging {
    const char *directory;
    ARRAY(struct output *) outputs;
};

/* NULL on failure. Safe from several threads. End the writing with output_set_aside(). */
struct output *staging_open(struct staging *staging, const char *name, struct error *error);

/* The file that was opened first appears last: make it the one that readers start from. */
bool staging_commit(struct staging *staging, struct error *error);

/* Abandons what has not been committed. */
void staging_free(struct staging *staging);

#endif
