/* The inclusive and exclusive costs of rows, by metric. Zeroed sums are empty, and own their parts.
 */
#ifndef ANALYSIS_ROW_SUMS_H
#define ANALYSIS_ROW_SUMS_H

#include "metric/summary.h"

struct row_cost {
    uint32_t row, metric;
    double parts[SUMMARY_PARTS];
};

struct row_sums {
    struct row_cost *items; /* in order of first use */
    size_t count, capacity;
    struct row_index index;
};

/* A row's parts, or NULL. These two give pointers that are valid until a row is added. */
static inline double *row_sums_find(const struct row_sums *sums, uint32_t row, uint32_t metric) {
    uint32_t number = row_index_find(&sums->index, row, metric);
    return number ? sums->items[number - 1].parts : NULL;
}

/* Finds or adds them. */
static ALWAYS_INLINE double *row_sums_at(struct row_sums *sums, uint32_t row, uint32_t metric) {
    uint32_t *number = row_index_place(&sums->index, row, metric);
    if (!*number) {
        array_push(sums, (struct row_cost){.row = row, .metric = metric});
        *number = (uint32_t)sums->count;
    }
    return sums->items[*number - 1].parts;
}

static inline double row_sums_get(const struct row_sums *sums, uint32_t row, uint32_t metric,
                                  enum summary_part part) {
    const double *parts = row_sums_find(sums, row, metric);
    return parts ? parts[part] : 0;
}

/* An operand_finder. */
static inline const double *row_sums_operand(const void *sums, uint32_t row, uint32_t metric,
                                             enum summary_part part) {
    const double *parts = row_sums_find(sums, row, metric);
    return parts ? &parts[part] : NULL;
}

/* Keeps the memory. */
static inline void row_sums_clear(struct row_sums *sums) {
    for (const struct row_cost *cost = sums->items; sums->count; cost++, sums->count--)
        *row_index_place(&sums->index, cost->row, cost->metric) = 0;
}

static inline void row_sums_free(struct row_sums *sums) {
    array_free(sums);
    row_index_free(&sums->index);
}

#endif
