/* Where MPI calls were matched, by the reader of OTF2 or by Scalasca, a run brings its own blame
 * for the waiting in MPI. It takes the place of what a sweep through the traces would infer. */
#ifndef ANALYSIS_TIMELINE_EXACT_BLAME_H
#define ANALYSIS_TIMELINE_EXACT_BLAME_H

#include "analysis/timeline/blame_sweep.h"
#include "metric/wait_metrics.h"

/* Whether every rank has such blame. */
bool run_has_exact_blame(const struct run *run);

/* Whether it also answers the request, which must be about all of the time and all waits in MPI. */
bool exact_blame_applies(const struct sweep_request *request);

/* Adds it to the sweep as BLAME_MPI. The ranks that are waited for need a run that keeps values. */
bool exact_blame_add(struct blame_sweep *sweep, struct error *error);

/* The figures of the replay in seconds, as the mean over the runs; false if a rank lacks them. */
bool run_find_replay(const struct run *run, double figures[REPLAY_FIGURES]);

#endif
