/* A loop whose items run side by side, in any order. Each item is told its lane, and the items of
 * one lane run one after the other, so that they can share scratch space without locks. */
#ifndef BASE_LANES_H
#define BASE_LANES_H

#include "base/workers.h"

#include <stddef.h>

typedef void lane_step(void *shared, size_t item, unsigned lane);

/* Runs items 0 to count - 1 on lanes 0 to lanes - 1, and waits for them. */
void lanes_run(struct workers *workers, unsigned lanes, size_t count, lane_step *step,
               void *shared);

#endif
