/* Adds costs up in the rows of a view: over the whole run, or for one rank or thread at a time. A
 * tally borrows the costs and the view, owns the rest, and is reused from one set to the next. */
#ifndef ANALYSIS_TALLY_H
#define ANALYSIS_TALLY_H

#include "analysis/metric_costs.h"
#include "analysis/view.h"

struct row_cost {
    uint32_t row, metric; /* a measured one: formulas follow with metric_costs_value() */
    double parts[SUMMARY_PARTS];
};

/* Adds it as one observation to a table of SUMMARY_PARTS. */
static inline void row_cost_add(const struct row_cost *cost, struct accumulator_table *table,
                                uint32_t key) {
    struct accumulator *totals = accumulator_table_row(table, key, cost->metric);
    for (size_t part = 0; part < SUMMARY_PARTS; part++)
        accumulator_add(&totals[part], cost->parts[part]);
}

struct tally {
    const struct metric_costs *costs;
    const struct view *view;
    ARRAY(struct row_cost) list; /* the result, for the rows that were touched; row 0 too */

    uint32_t *positions; /* by row: in the list, from 1; all zero between metrics */
    struct profile values;
    struct propagation propagation;
};

void tally_init(struct tally *tally, const struct metric_costs *costs, const struct view *view);
void tally_free(struct tally *tally);

/* Replaces the list by the costs of one set of threads. The run must keep values. */
bool tally_thread_set(struct tally *tally, const struct thread_sets *sets, size_t set,
                      struct error *error);

/* The same for the set that another tally of the same costs has just read, which is quicker. */
void tally_same_set(struct tally *tally, const struct tally *other);

/* How many threads should share the sets. Each takes memory in proportion to the tree. */
unsigned tally_jobs(const struct thread_sets *sets);

/* Adds the list as one observation to a table that is keyed by row and has SUMMARY_PARTS. */
void tally_add_to_table(const struct tally *tally, struct accumulator_table *table);

/* The whole run's costs, in such a table, which the caller frees. */
struct accumulator_table tally_sums(const struct metric_costs *costs, const struct view *view);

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

/* One row's costs in each set, which is much quicker than all rows'. Adds to a table that is keyed
 * by the position of the set and has SUMMARY_PARTS. The run must keep values. */
bool tally_row_by_set(const struct metric_costs *costs, const struct view *view, uint32_t row,
                      const struct thread_sets *sets, struct accumulator_table *table,
                      struct error *error);

#endif
