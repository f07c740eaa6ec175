/* Numbers the rows of a sparse table, which has one for some pairs of a key and a metric. A key is
 * a context or any other dense id. A zeroed index is empty, and owns its pages. */
#ifndef METRIC_ROW_INDEX_H
#define METRIC_ROW_INDEX_H

#include "base/id_pages.h"

struct row_index {
    ARRAY(struct id_pages) columns; /* by metric: the numbers of its rows, from 1 */
};

/* The row's number, or 0. */
static inline uint32_t row_index_find(const struct row_index *index, uint32_t key,
                                      uint32_t metric) {
    return metric < index->columns.count ? id_pages_get(&index->columns.items[metric], key) : 0;
}

/* Where a row's number is kept, which is 0 until the caller sets it. */
static inline uint32_t *row_index_place(struct row_index *index, uint32_t key, uint32_t metric) {
    if (metric >= index->columns.count)
        array_extend(&index->columns, (size_t)metric + 1);
    return id_pages_place(&index->columns.items[metric], key);
}

static inline void row_index_free(struct row_index *index) {
    for (size_t metric = 0; metric < index->columns.count; metric++)
        id_pages_free(&index->columns.items[metric]);
    array_free(&index->columns);
}

#endif
