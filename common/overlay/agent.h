/* Splits each time metric into work and overhead, by whether a context lies in or below the code of
 * a parallel runtime. A zeroed agent, with `runtime` set, is ready; it owns the new metrics. */
#ifndef OVERLAY_AGENT_H
#define OVERLAY_AGENT_H

#include "cct/cct.h"
#include "cct/profile.h"
#include "metric/metric.h"

enum runtime {
    RUNTIME_NONE = -1,
    RUNTIME_PTHREAD,
    RUNTIME_CILK,
    RUNTIME_MPI, /* which splits nothing; see overlay/agent_mpi.h */
};

/* The two are equal for a metric that is not split. */
struct split_metric {
    uint32_t work, overhead;
};

struct agent {
    enum runtime runtime;
    struct metrics metrics;
    ARRAY(struct split_metric) splits; /* by metric of the input */
    ARRAY(bool) is_overhead;           /* by context */
};

/* Whether a metric is a thread's time or its cycles. */
bool agent_acts_on(const struct metric *metric);
void agent_warn_of_no_time(void);

/* Adds to `output` a metric like this one, named `part` within its group. If that name is taken in
 * either table, as by the part of another time metric, it is "PART of METRIC". */
bool agent_add_part(struct metrics *output, const struct metrics *input, struct metric metric,
                    const char *part, uint32_t *id, struct error *error);

/* Takes in the metrics that the input has gained. */
bool agent_follow_metrics(struct agent *agent, const struct metrics *input, struct error *error);

/* Turns the profile's metrics into the agent's, which must be up to date. */
void agent_split(struct agent *agent, const struct cct *tree, struct profile *profile);

/* After the last profile: warns if there was nothing to split. */
void agent_finish(const struct agent *agent);
void agent_free(struct agent *agent);

#endif
