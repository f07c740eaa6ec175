/* Helper threads: those that only wait for events, such as the two that Open MPI starts in every
 * process. Nothing here owns memory. */
#ifndef FILTER_HELPERS_H
#define FILTER_HELPERS_H

#include "cct/activity.h"
#include "cct/profile.h"
#include "metric/metric.h"

/* The first of the profile's metrics that is a time of the thread itself, or UINT32_MAX. */
uint32_t profile_first_timer(const struct profile *profile, const struct metrics *metrics);

/* Whether its reader calls it a helper or a launcher, or at least 95 % of its time waits for
 * events, or a timer never found it running. A process's main thread is no helper, nor is a GPU
 * stream or a sum of threads. The activities must have followed the tree. */
bool profile_is_helper(const struct profile *profile, const struct cct *tree,
                       const struct activities *activities, const struct metrics *metrics);

/* In a sum of threads, only where their paths start tells the helpers from the rest. */
static inline bool value_is_of_helper(const struct value *value,
                                      const struct activities *activities) {
    return activities->of_context.items[value->context].is_in_helper;
}

void sum_remove_helpers(struct profile *sum, const struct activities *activities);

#endif
