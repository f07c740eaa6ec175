/* The costs of some metrics of a run, propagated over its tree, or over a part of that. One of the
 * metrics leads: rows are chosen and ordered by it. The struct borrows the run and owns the rest.
 */
#ifndef ANALYSIS_METRIC_COSTS_H
#define ANALYSIS_METRIC_COSTS_H

#include "analysis/counter_ratios.h"
#include "analysis/row_sums.h"
#include "analysis/thread_sets.h"
#include "cct/cct.h"

#include <math.h>

/* The contexts that a view is made of: those with cost, and all above them. The list owns its
 * array. */
struct visit {
    uint32_t context;
    uint32_t end : 31; /* the position after its last descendant */
    bool has_own_cost : 1;
};

/* Parents come before children, and each subtree is in one piece. */
struct visits {
    struct visit *items;
    size_t count;
};

/* `has_own_cost` is indexed by context. NULL takes every context to have cost, as traces need. */
struct visits visits_list(const struct cct *tree, const bool *has_own_cost);

static inline void visits_free(struct visits *visits) {
    free(visits->items);
    *visits = (struct visits){0};
}

enum {
    NO_METRIC = MOST_METRICS + 1,
    USUAL_THRESHOLD = 1, /* percent: what a tree needs to show a row */
};

/* What one context and all below it cost. */
struct context_cost {
    uint32_t context, metric;
    double point, inclusive; /* as in struct cell */
};

/* Ordered as the cells of a propagation. The list owns its array. */
struct context_costs {
    struct context_cost *items;
    size_t count;
};

/* Takes over the values, which are own costs. */
struct context_costs context_costs_of(const struct run *run, struct profile *own);

struct cost_request {
    const uint32_t *metrics; /* the first leads */
    size_t metric_count;     /* 0 for every measured one, with NO_METRIC in the lead */
    /* By context, or NULL for all: whose own cost counts. See contexts_of_activity() and
     * view_contexts_of_row(). */
    const bool *contexts;
    const char *part_name; /* what a heading calls those, or NULL; borrowed */
};

struct metric_costs {
    const struct run *run;
    const struct cct *tree;
    ARRAY(uint32_t) metrics; /* as requested */
    bool *contexts;          /* likewise */
    const char *part_name;   /* likewise */
    bool *wanted;            /* by metric: what those are measured by, calls, and `ratios` */
    struct counter_ratios ratios;

    uint32_t metric; /* the lead */
    uint32_t calls;  /* the metric that counts calls beside the lead, or NO_METRIC */
    uint32_t stated; /* a flat profile's own inclusive figures of the lead, or NO_METRIC */
    bool *operands;  /* by metric: what the lead is measured by */

    struct context_costs sums;
    struct visits visits;
    bool *has_fractions; /* by metric */
    struct derived_metrics derived;
    uint32_t *formulas; /* by metric: its position in `derived` */
};

/* Free the costs also after a failure. */
bool metric_costs_init(struct metric_costs *costs, const struct run *run,
                       const struct cost_request *request, struct error *error);
void metric_costs_free(struct metric_costs *costs);

/* One metric over the whole tree. */
static inline bool metric_costs_init_one(struct metric_costs *costs, const struct run *run,
                                         uint32_t metric, struct error *error) {
    struct cost_request request = {.metrics = &metric, .metric_count = 1};
    return metric_costs_init(costs, run, &request, error);
}

/* Gives the lead to another of the requested metrics. Views and tallies stay valid. */
void metric_costs_set_lead(struct metric_costs *costs, uint32_t metric);

static inline const struct metric *metric_costs_lead(const struct metric_costs *costs) {
    return run_metric(costs->run, costs->metric);
}

/* Whether parts of a metric's total make sense: a ratio has none. */
static inline bool metric_has_shares(const struct metric *metric) {
    return !metric_is_derived(metric) || metric->shows_percent;
}

/* Whether the lead is a sum of whole numbers. */
bool metric_costs_are_whole(const struct metric_costs *costs);

/* A requested metric's value for a key, from the sums of its operands. NaN if a formula has none.
 */
double metric_costs_value(struct metric_costs *costs, const struct row_sums *sums, uint32_t key,
                          uint32_t metric, enum summary_part part);

double metric_costs_total_of(struct metric_costs *costs, uint32_t metric);

static inline double metric_costs_total(struct metric_costs *costs) {
    return metric_costs_total_of(costs, costs->metric);
}

/* Replaces the profile's values by the wanted ones of a set's threads. The run must keep values. */
bool metric_costs_load(const struct metric_costs *costs, const struct thread_sets *sets, size_t set,
                       struct profile *profile, struct error *error);

/* For a cost_request. The caller frees the array. */
bool *contexts_of_activity(const struct run *run, struct activity_choice choice);

/* NaN if the total is 0. */
static inline double percent_of(double part, double total) {
    return total != 0 ? 100 * (part / total) : NAN;
}

#endif
