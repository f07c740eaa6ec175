/* From the inclusive and exclusive costs that a database stores for each element to the cost that
 * is each one's own. That lies on the statements, except for what pruning has removed, which
 * survives only in the elements above. A zeroed finder is ready; it owns its arrays, and serves one
 * thread for any number of columns of one document. */
#ifndef FORMAT_EXPERIMENT_READ_OWN_COSTS_H
#define FORMAT_EXPERIMENT_READ_OWN_COSTS_H

#include "format/experiment/read/contexts.h"
#include "format/experiment/read/xml_metrics.h"

/* One metric's costs by element, as big-endian numbers `stride` bytes apart. */
struct cost_matrix {
    const uint8_t *parts[SUMMARY_PARTS]; /* NULL for a part that is not stored */
    size_t stride;
    bool is_raw;         /* only statements have values */
    bool has_six_digits; /* otherwise only the rounding of sums is in doubt */
    bool is_sparse;      /* nothing needs reading below an element without inclusive cost */
};

struct own_cost {
    uint32_t element;
    enum pruned_part part; /* PRUNED_PARTS for the cost of the element itself */
    double cost;
};

struct element_balance;

struct own_cost_finder {
    ARRAY(struct own_cost) found; /* the result */

    ARRAY(uint32_t) visited;
    ARRAY(struct element_balance) balances;
    struct buffer matrix;
};

/* Fails if the costs cannot be those of a tree. The error names no file. */
bool own_costs_find(struct own_cost_finder *finder, const struct element_contexts *contexts,
                    const struct cost_matrix *matrix, struct error *error);

/* The same for columns of the XML. */
bool own_costs_find_in_columns(struct own_cost_finder *finder,
                               const struct element_contexts *contexts,
                               struct document_column *const parts[SUMMARY_PARTS],
                               struct error *error);

double own_costs_total(const struct own_cost_finder *finder); /* of those found */
void own_cost_finder_free(struct own_cost_finder *finder);

#endif
