/* Metrics of seconds that are computed from the traces, and added to a run that has been read. */
#ifndef ANALYSIS_TIMELINE_TRACED_METRICS_H
#define ANALYSIS_TIMELINE_TRACED_METRICS_H

#include "analysis/timeline/timeline.h"

struct traced_metrics {
    const char *const *names; /* one that is taken gets the prefix "TRACED " */
    uint32_t count;
    const char *description; /* by which they are found again */
    bool (*is_measured)(const struct run_thread *thread);
};

/* Gives the first one's id. The others follow it. */
bool run_find_or_add_metrics(struct run *run, const struct traced_metrics *traced, uint32_t *first,
                             struct error *error);

/* To the run's sums and totals. A thread's own values are the caller's to store. */
void run_add_seconds(struct run *run, uint32_t context, uint32_t metric, double seconds);

/* Finds or adds the metric of the time within a filled timeline's window, as hpc-filter --time
 * counts it. */
bool run_add_window(struct run *run, const struct timeline *timeline, uint32_t *metric,
                    struct error *error);

#endif
