/* Adds costs up in the rows of a view: over the whole run, or for one rank or thread at a time. */
#ifndef ANALYSIS_TALLY_H
#define ANALYSIS_TALLY_H

#include "analysis/metric_costs.h"
#include "analysis/view.h"

/* The whole run's costs, which the caller frees. Like all sums here they are of measured metrics,
 * from which formulas follow with metric_costs_value(). Row 0 has the total. */
struct row_sums tally_sums(const struct metric_costs *costs, const struct view *view);

/* The contexts that open the same rows, below others that do so too. */
struct tally_node {
    uint32_t parent, opens, already_open;
};

/* What the tallies of all sets share: a tree of nodes, which is far smaller than that of contexts.
 * It borrows the costs and the view, and owns the rest. */
struct tally_plan {
    const struct metric_costs *costs;
    const struct view *view;
    ARRAY(struct tally_node) nodes; /* node 0 is the root, and a parent precedes its children */
    uint32_t *node_of;              /* by context: the nearest at or above it */
    bool is_inclusive_only;         /* the caller may set it, unless the view has only own costs */
};

struct tally_plan tally_plan_make(const struct metric_costs *costs, const struct view *view);
void tally_plan_free(struct tally_plan *plan);

/* A zeroed tally is ready, owns its parts, and is reused from one set to the next. */
struct tally {
    struct row_sums sums; /* the result */

    struct profile profile;
    struct metric_order order;
    const struct value *values; /* the profile's, in that order */
    ARRAY(double) below;        /* by node; these two are zero between metrics */
    ARRAY(uint64_t) is_reached; /* a bit for each node */
};

/* Replaces the sums by the costs of one set of threads. The run must keep values. */
bool tally_thread_set(struct tally *tally, const struct tally_plan *plan,
                      const struct thread_sets *sets, size_t set, struct error *error);

/* The same for the set that another tally of the same costs has just read, which is quicker. */
void tally_same_set(struct tally *tally, const struct tally_plan *plan, const struct tally *other);
void tally_free(struct tally *tally);

/* How many threads should share the sets. Each takes memory in proportion to the view. */
unsigned tally_jobs(const struct thread_sets *sets);

/* The first set of threads that has the greatest cost of some row. Zeroed, no set has any. */
struct peak {
    double cost;
    uint32_t set;
};

static inline void peak_raise(struct peak *peak, double cost, uint32_t set) {
    if (cost != 0 && (peak->cost == 0 || cost > peak->cost))
        *peak = (struct peak){cost, set};
}

/* Each row's spread: a set's total for the row is one observation. */
struct row_spread {
    struct accumulator_table table;      /* keyed by row */
    struct peak (*peaks)[SUMMARY_PARTS]; /* by row, of the lead */
};

/* The run must keep values. Free the spread also after a failure. */
bool tally_spread(const struct metric_costs *costs, const struct view *view,
                  const struct thread_sets *sets, struct row_spread *spread, struct error *error);
void row_spread_free(struct row_spread *spread);

/* One row's costs in each set, which is much quicker than all rows'. Adds to sums whose rows
 * are the positions of the sets. The run must keep values. */
bool tally_row_by_set(const struct metric_costs *costs, const struct view *view, uint32_t row,
                      const struct thread_sets *sets, struct row_sums *sums, struct error *error);

#endif
