/* The costs of some consecutive profiles in every propagation scope, with the same bits as in
 * metric/propagation.h. The threads of a run have most contexts in common, so the tree is walked
 * once for all of them, and each cost is a list. Most lists equal another, in the next scope or up
 * a chain of calls, and are shared. A zeroed batch is empty; it owns its arrays. */
#ifndef METRIC_COST_BATCH_H
#define METRIC_COST_BATCH_H

#include "cct/cct.h"
#include "cct/profile.h"
#include "metric/context_queue.h"
#include "metric/metric.h"

enum {
    BATCH_MOST_PROFILES = 256,
    CELL_LISTS = 4,
};

/* The profiles that have a cost other than zero, by their rising numbers within the batch. As bytes
 * it is the count less one, those numbers, and the costs. */
struct cost_list {
    size_t count;
    const uint8_t *profiles, *costs;
};

static inline struct cost_list cost_list_at(const uint8_t *bytes) {
    size_t count = (size_t)bytes[0] + 1;
    return (struct cost_list){count, bytes + 1, bytes + 1 + count};
}

static inline uint64_t cost_list_bits(struct cost_list list, size_t i) {
    return load_le64(list.costs + i * sizeof(double));
}

static inline size_t cost_list_size(size_t count) {
    return 1 + count * (1 + sizeof(double));
}

struct batch_cell {
    uint32_t context, metric;
    uint32_t lists[CELL_LISTS]; /* where they start, or 0 for none; ordered as in a struct cell */
};

struct passed_lists;

struct cost_batch {
    struct profile raw; /* only its values: those of all profiles, one after the other */
    size_t profile_count;

    /* The result. */
    struct buffer lists;
    ARRAY(struct batch_cell) cells;
    ARRAY(uint64_t) order; /* see cost_batch_cell() */

    /* A context waits with a ring of entries: its raw values, and then what its children pass. */
    ARRAY(uint8_t) owners; /* by raw value: its profile */
    ARRAY(struct passed_lists) passed;
    ARRAY(uint32_t) next_entries;
    ARRAY(uint32_t) last_entries; /* by context; 0 unless it waits */
    struct context_queue queue;
    ARRAY(uint64_t) other_order;
};

void cost_batch_clear(struct cost_batch *batch);

/* Call this after appending each profile's values to `raw`. */
void cost_batch_end_profile(struct cost_batch *batch);

/* The cells get the `ids` of their contexts. Metrics that are not costs are left out. */
void cost_batch_propagate(struct cost_batch *batch, const struct cct *tree,
                          const struct metrics *metrics, const uint32_t *ids);

/* After the first, the second gives the cells in order of id, and then of metric. */
void cost_batch_order(struct cost_batch *batch);

static inline const struct batch_cell *cost_batch_cell(const struct cost_batch *batch, size_t i) {
    return &batch->cells.items[(uint32_t)batch->order.items[i]];
}

/* The first frees what only propagating needs. */
void cost_batch_shrink(struct cost_batch *batch);
void cost_batch_free(struct cost_batch *batch);

#endif
