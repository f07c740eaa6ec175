/* Who is waited for. At each moment of the traces, the time of the threads that wait in MPI is
 * shared equally among the threads of their run that work, and that of the threads that wait in
 * OpenMP among those of their process. If that process itself waits in MPI, they wait for the same
 * as it does. The result is a metric like any other, so every query can show it. */
#ifndef ANALYSIS_TIMELINE_BLAME_H
#define ANALYSIS_TIMELINE_BLAME_H

#include "analysis/run.h"

#define BLAME_METRIC "WAITING (sec)"

/* Has the time during which no thread works. */
#define BLAME_NOBODY "<all threads wait>"

struct blame_request {
    const bool *contexts; /* by context: whose waiting counts; NULL for all */
    unsigned jobs;        /* 0 for one for each CPU */
};

/* Adds the metric to a run that keeps traces. Each working thread gets what it was waited for, at
 * the innermost function outside the C library. */
bool run_add_blame(struct run *run, const struct blame_request *request, uint32_t *metric,
                   struct error *error);

#endif
