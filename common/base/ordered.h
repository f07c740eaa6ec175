/* Items that are made side by side and taken in order, so that the result does not depend on the
 * number of threads. Only a few exist at a time, each in a slot that is reused. */
#ifndef BASE_ORDERED_H
#define BASE_ORDERED_H

#include "base/error.h"
#include "base/workers.h"

#include <stddef.h>

typedef bool ordered_step(void *shared, void *slot, size_t item, struct error *error);

struct ordered_work {
    size_t slot_size;   /* a slot starts out zeroed */
    ordered_step *make; /* on any thread */
    ordered_step *take; /* on the caller's; may be NULL */
    void (*free_slot)(void *slot);
};

/* Runs items 0 to count - 1, as far as the first that fails. */
bool ordered_run(const struct ordered_work *work, void *shared, size_t count,
                 struct workers *workers, size_t slot_count, struct error *error);

/* The same on workers of its own, with enough slots to keep them busy. */
bool ordered_run_jobs(const struct ordered_work *work, void *shared, size_t count, unsigned jobs,
                      struct error *error);

#endif
