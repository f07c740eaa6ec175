/* From one profile's raw values to its costs in every propagation scope. The work follows the
 * contexts that the profile touches, not the size of the tree. A zeroed struct is ready; it owns
 * its arrays, which take four bytes for each context of the tree. */
#ifndef METRIC_PROPAGATION_H
#define METRIC_PROPAGATION_H

#include "cct/cct.h"
#include "cct/profile.h"
#include "metric/context_queue.h"
#include "metric/metric.h"

struct cell {
    uint32_t context, metric;
    double point;     /* the context's own cost */
    double function;  /* with everything that it encloses, but nothing that it calls or inlines */
    double exclusive; /* the same, but a loop leaves out nested loops: meta.db's lex_aware */
    double inclusive; /* the whole subtree: meta.db's execution */
};

/* Room to order values by metric. Zeroed, it is ready; it owns its arrays. */
struct metric_order {
    ARRAY(struct value) sorted;
    ARRAY(size_t) ends; /* by metric: the position after its last value */
};

/* The result lies in the order, or in the profile if that is in order already. */
const struct value *metric_order_sort(struct metric_order *order, size_t metric_count,
                                      const struct profile *profile);
void metric_order_free(struct metric_order *order);

struct propagation_node;

struct propagation {
    /* The result: a cell for each context that has a value at or below it. Ordered by rising
     * metric, then by falling context, so each metric ends with the root. */
    ARRAY(struct cell) cells;

    ARRAY(struct propagation_node) nodes; /* by slot */
    ARRAY(uint32_t) slots;                /* by context; 0 unless it waits */
    ARRAY(uint32_t) free_slots;           /* their nodes are zero */
    struct context_queue queue;
    struct metric_order order;
};

/* Values of metrics that are not costs are left out. */
void propagation_run(struct propagation *propagation, const struct cct *tree,
                     const struct metrics *metrics, const struct profile *profile);

void propagation_free(struct propagation *propagation);

#endif
