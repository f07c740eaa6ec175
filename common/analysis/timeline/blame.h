/* Adds the blame of analysis/timeline/blame_sweep.h to a run. It is then a metric like any other,
 * so every query can show it. The run keeps all else that it has, and a further blame replaces only
 * the last. The first adds contexts and metrics. */
#ifndef ANALYSIS_TIMELINE_BLAME_H
#define ANALYSIS_TIMELINE_BLAME_H

#include "analysis/timeline/blame_sweep.h"

enum {
    BLAME_OF_IDLE_GPUS = 1 + BLAME_KINDS /* counted from the first metric */
};

struct blame_request {
    const bool *waiting; /* by context: whose waiting counts; NULL for all */
    const bool *working; /* by context: the work whose blame is kept; NULL for all */
    double from, to;     /* seconds from a run's first record; a `to` of 0 is the end */
    unsigned jobs;       /* 0 for one for each CPU */
};

/* The run must keep traces, or have exact blame. Each working thread gets what it was waited for,
 * in its own code. `metric` has all waiting: what is certain at the code that was waited for, and
 * the rest at placeholders. It is followed by one metric for each enum blame_kind, and then by the
 * time that GPUs are idle, at what their hosts run meanwhile. */
bool run_add_blame(struct run *run, const struct blame_request *request, uint32_t *metric,
                   struct error *error);

#endif
