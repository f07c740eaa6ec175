/* Statistics over profiles: accumulators, which add up across shards; the figures that follow from
 * them; and a sparse table of accumulators by key and metric. */
#ifndef METRIC_ACCUMULATOR_H
#define METRIC_ACCUMULATOR_H

#include "metric/row_index.h"

/* Over the values that are not zero. All zero when there is none. What a sum of threads leaves
 * unknown is infinite: m2, greatest, or with a minus sign, least. So it stays unknown in a join. */
struct accumulator {
    uint64_t count;
    double sum;
    /* The sum of the squared distances from the mean. A sum of plain squares would lose a small
     * spread among large values to cancellation. */
    double m2;
    double least, greatest;
};

/* The accumulator of one value, which counts even if it is zero. */
static inline struct accumulator accumulator_of(double value) {
    return (struct accumulator){.count = 1, .sum = value, .least = value, .greatest = value};
}

/* The update of Chan, Golub and LeVeque (1979), arranged for sums and one division. */
static inline void accumulator_join(struct accumulator *total, const struct accumulator *part) {
    if (part->count == 0)
        return;
    if (total->count == 0) {
        *total = *part;
        return;
    }
    double earlier = (double)(int64_t)total->count; /* a signed conversion is one instruction */
    double added = (double)(int64_t)part->count;
    double distance = earlier * part->sum - added * total->sum;
    total->m2 += part->m2 + distance * distance / (earlier * added * (earlier + added));
    total->least = MIN(total->least, part->least);
    total->greatest = MAX(total->greatest, part->greatest);
    total->count += part->count;
    total->sum += part->sum;
}

static inline void accumulator_add(struct accumulator *total, double value) {
    struct accumulator part = accumulator_of(value);
    if (value != 0)
        accumulator_join(total, &part);
}

/* The sum of the values' squares, which both databases and version 1 of the stream store. */
static inline double accumulator_squares(const struct accumulator *accumulator) {
    double count = (double)MAX(accumulator->count, 1);
    return accumulator->m2 + accumulator->sum * accumulator->sum / count;
}

/* The reverse, for an accumulator that has its count and sum. */
static inline void accumulator_set_squares(struct accumulator *accumulator, double squares) {
    accumulator->m2 = 0;
    accumulator->m2 = MAX(squares - accumulator_squares(accumulator), 0);
}

/* Over all `population` profiles, zeros included. min <= mean <= max, equal values give a
 * deviation of exactly 0, and NaN stands only for what is unknown. */
struct statistics {
    double sum, mean, stddev, cfvar, min, max;
};

struct statistics accumulator_statistics(const struct accumulator *accumulator,
                                         uint64_t population);

enum {
    TABLE_PAGE = 256 /* rows */
};

struct row_key {
    uint32_t key, metric;
};

/* Each row holds `width` accumulators. Set `width` in a zeroed table. The table owns its rows,
 * which never move. */
struct accumulator_table {
    size_t width;
    ARRAY(struct row_key) rows; /* in order of first use */
    ARRAY(struct accumulator *) row_pages;
    struct row_index index;
};

static inline struct accumulator *accumulator_table_at(const struct accumulator_table *table,
                                                       size_t row) {
    return table->row_pages.items[row / TABLE_PAGE] + row % TABLE_PAGE * table->width;
}

/* NULL if there is no such row. */
static inline struct accumulator *accumulator_table_find(const struct accumulator_table *table,
                                                         uint32_t key, uint32_t metric) {
    uint32_t number = row_index_find(&table->index, key, metric);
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
