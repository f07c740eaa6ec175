/* Statistics over profiles: accumulators, which add up across shards; the figures that follow from
 * them; and a sparse table of accumulators by key and metric. */
#ifndef METRIC_ACCUMULATOR_H
#define METRIC_ACCUMULATOR_H

#include "base/memory.h"

#include <stdint.h>

/* Over the values that are not zero. All zero when there is none. */
struct accumulator {
    uint64_t count;
    double sum, squares, least, greatest;
};

static inline void accumulator_join(struct accumulator *total, const struct accumulator *part) {
    if (part->count == 0)
        return;
    bool is_first = total->count == 0;
    total->least = is_first ? part->least : MIN(total->least, part->least);
    total->greatest = is_first ? part->greatest : MAX(total->greatest, part->greatest);
    total->count += part->count;
    total->sum += part->sum;
    total->squares += part->squares;
}

static inline void accumulator_add(struct accumulator *total, double value) {
    accumulator_join(total, &(struct accumulator){value != 0, value, value * value, value, value});
}

/* Over all `population` profiles, zeros included. min <= mean <= max, equal values give a
 * deviation of exactly 0, and nothing is NaN. */
struct statistics {
    double sum, mean, stddev, cfvar, min, max;
};

struct statistics accumulator_statistics(const struct accumulator *accumulator,
                                         uint64_t population);

/* Each row holds `width` accumulators. A key is a context or any other dense id. Set `width` in a
 * zeroed table. The table owns its rows, which never move. */
enum {
    TABLE_PAGE = 256
};

struct row_key {
    uint32_t key, metric;
};

struct table_column {
    ARRAY(uint32_t *) pages; /* of row numbers from 1, by key; allocated when first touched */
};

struct accumulator_table {
    size_t width;
    ARRAY(struct row_key) rows; /* in order of first use */
    ARRAY(struct accumulator *) row_pages;
    ARRAY(struct table_column) columns; /* by metric */
};

static inline struct accumulator *accumulator_table_at(const struct accumulator_table *table,
                                                       size_t row) {
    return table->row_pages.items[row / TABLE_PAGE] + row % TABLE_PAGE * table->width;
}

/* NULL if there is no such row. */
static inline struct accumulator *accumulator_table_find(const struct accumulator_table *table,
                                                         uint32_t key, uint32_t metric) {
    if (metric >= table->columns.count ||
        key / TABLE_PAGE >= table->columns.items[metric].pages.count)
        return NULL;
    const uint32_t *page = table->columns.items[metric].pages.items[key / TABLE_PAGE];
    uint32_t number = page ? page[key % TABLE_PAGE] : 0;
    return number ? accumulator_table_at(table, number - 1) : NULL;
}

NEVER_NULL struct accumulator *accumulator_table_append(struct accumulator_table *table,
                                                        uint32_t key, uint32_t metric);

/* Finds or adds a row. */
static inline struct accumulator *accumulator_table_row(struct accumulator_table *table,
                                                        uint32_t key, uint32_t metric) {
    struct accumulator *row = accumulator_table_find(table, key, metric);
    return row ? row : accumulator_table_append(table, key, metric);
}

/* The row numbers ordered by key and then by metric; the caller frees them. */
uint32_t *accumulator_table_order(const struct accumulator_table *table);

/* Leaves the table empty, with its width. */
void accumulator_table_free(struct accumulator_table *table);

#endif
