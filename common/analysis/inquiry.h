/* An inquiry: one metric of a run, propagated over the tree, and the functions of that tree. It
 * borrows the run and owns the rest. */
#ifndef ANALYSIS_INQUIRY_H
#define ANALYSIS_INQUIRY_H

#include "analysis/place.h"
#include "analysis/run.h"
#include "cct/frames.h"

#include <math.h>

enum {
    NO_METRIC = MOST_METRICS + 1,
    USUAL_THRESHOLD = 1, /* percent: what a tree needs to show a row */
};

/* A context that has cost at or below it. */
struct visit {
    uint32_t context;
    uint32_t end; /* the position after its last descendant */
    bool has_own_cost;
};

struct inquiry {
    const struct run *run;
    const struct cct *tree;
    uint32_t metric; /* NO_METRIC asks about every measured one */
    uint32_t calls;  /* the metric that counts calls, if it is another one, or NO_METRIC */
    bool *operands;  /* by metric: what the metric is measured by */
    bool *wanted;    /* those and the calls */
    struct derived_metrics derived;
    size_t formula; /* its position in `derived` */

    struct propagation sums;
    bool is_whole;              /* the metric is a sum of whole numbers */
    ARRAY(struct visit) visits; /* parents before children, each subtree in one piece */

    struct frames frames;
    ARRAY(struct place) functions; /* by frame */
};

/* Free the inquiry also after a failure. */
bool inquiry_init(struct inquiry *inquiry, const struct run *run, uint32_t metric,
                  struct error *error);
void inquiry_free(struct inquiry *inquiry);

static inline const struct metric *inquiry_metric(const struct inquiry *inquiry) {
    return metrics_get(&inquiry->run->dataset.metrics, inquiry->metric);
}

/* Whether parts of the total make sense: a ratio has none. */
static inline bool inquiry_has_shares(const struct inquiry *inquiry) {
    const struct metric *metric = inquiry_metric(inquiry);
    return !metric_is_derived(metric) || metric->shows_percent;
}

static inline uint32_t inquiry_function(const struct inquiry *inquiry, uint32_t context) {
    return inquiry->frames.of_scope.items[cct_scope_id(inquiry->tree, context)];
}

/* NaN if the total is 0. */
static inline double percent_of(double part, double total) {
    return total != 0 ? 100 * (part / total) : NAN;
}

/* A scope's source file, or "" for none and for the names that hpcstruct makes up. */
const char *inquiry_file(const struct inquiry *inquiry, const struct scope *scope);

/* The metric's value for a key, from the sums of its operands. NaN if a formula has none. */
double inquiry_value(struct inquiry *inquiry, const struct accumulator_table *table, uint32_t key,
                     enum summary_part part);

#endif
