/* Idle helper threads, such as Open MPI's: those with at least 95 % of their time in or below poll
 * or epoll_wait. A zeroed struct is ready; it owns its arrays and serves one overlaid tree, which
 * may grow between calls. */
#ifndef METRIC_IDLE_H
#define METRIC_IDLE_H

#include "cct/cct.h"
#include "cct/profile.h"
#include "metric/metric.h"

struct idle_test {
    ARRAY(bool) metric_is_time;
    ARRAY(bool) scope_waits;
    ARRAY(bool) context_waits;
};

/* The time is the first time metric that the profile has values of. Without one it is not idle. */
bool profile_is_idle(struct idle_test *test, const struct cct *tree, const struct metrics *metrics,
                     const struct profile *profile);

void idle_test_free(struct idle_test *test);

#endif
