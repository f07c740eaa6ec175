/* One reading of a run's traces that fills timelines and makes the sweep for the blame, on other
 * threads while the caller goes on. Meanwhile nothing may be added to the run; run_sweep() waits
 * for the pass. It borrows the run and the timelines, and must not move. */
#ifndef ANALYSIS_TIMELINE_TRACE_PASS_H
#define ANALYSIS_TIMELINE_TRACE_PASS_H

#include "analysis/timeline/blame_sweep.h"
#include "analysis/timeline/timeline.h"

struct trace_pass {
    struct task reading, sweeping;
    const struct run *run;
    struct timeline *layers; /* as for timeline_fill() */
    size_t layer_count;
    bool wants_sweep;

    bool is_filled;
    struct error error; /* why they are not filled */
    struct context_time *kinds;
    struct sweep_request sweep;
};

/* The caller has set the run, the layers and `wants_sweep`, and zeroed the rest. */
void trace_pass_start(struct trace_pass *pass);

/* These two return at once if it is not under way. A sweep that has failed is left to whoever needs
 * it. */
void trace_pass_wait_for_layers(struct trace_pass *pass);
void trace_pass_finish(struct trace_pass *pass);

#endif
