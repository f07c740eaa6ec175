/* Hidden directories for work in progress. They go, with all that is in them, when the process
 * exits or a catchable signal ends it. */
#ifndef DRIVER_SCRATCH_H
#define DRIVER_SCRATCH_H

#include "base/error.h"

/* Makes one in `parent`, which is created if need be. Gives its absolute path, which lasts as long
 * as the process, or NULL. */
const char *scratch_create(const char *parent, struct error *error);

#endif
