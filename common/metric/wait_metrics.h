/* The metrics that come from matching the MPI calls of a trace. Wait states have Scalasca's names,
 * so analysis treats an OTF2 trace and a scout.cubex alike. */
#ifndef METRIC_WAIT_METRICS_H
#define METRIC_WAIT_METRICS_H

#include "metric/metric.h"

enum wait_kind {
    WAIT_LATE_SENDER,
    WAIT_LATE_RECEIVER,
    WAIT_AT_BARRIER,
    WAIT_AT_ALL_TO_ALL,
    WAIT_LATE_BROADCAST,
    WAIT_EARLY_REDUCE,
    WAIT_AT_FINALIZE,
    WAIT_KINDS,
};

struct wait_names {
    const char *title;   /* "late sender" */
    const char *waiting; /* the metric at the call that waits */
    /* The metrics at the code that was waited for: ours, and Scalasca's for the waiting that it
     * caused directly and through other ranks, which are NULL where it has none. */
    const char *blame, *delay, *long_term_delay;
};

extern const struct wait_names wait_names[WAIT_KINDS];

#define CRITICAL_PATH_METRIC "critical_path (sec)"
#define BLAME_DESCRIPTION "Waiting, charged to the code that was waited for"

/* Whether it is a wait state or some blame. Most functions have none of that, however often they
 * are called. */
bool metric_is_about_waiting(const struct metric *metric);

/* Figures of a whole run, from the first exit of MPI_Init to the last entry of MPI_Finalize. Every
 * rank has each of them whole, so that they outlast any selection of ranks. */
enum replay_figure {
    REPLAY_ELAPSED,
    REPLAY_IDEAL,           /* the same on a network that costs nothing */
    REPLAY_GREATEST_USEFUL, /* of the ranks' times outside MPI */
    REPLAY_MEAN_USEFUL,
    REPLAY_FIGURES,
};

extern const char *const replay_metric_names[REPLAY_FIGURES];

#endif
