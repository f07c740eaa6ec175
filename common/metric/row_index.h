/* Numbers the rows of a sparse table, which has one for some pairs of a key and a metric. A key is
 * a context or any other dense id. A zeroed index is empty, and owns its pages. */
#ifndef METRIC_ROW_INDEX_H
#define METRIC_ROW_INDEX_H

#include "base/memory.h"

#include <stdint.h>

enum {
    TABLE_PAGE = 256
};

struct table_column {
    ARRAY(uint32_t *) pages; /* of row numbers, by key; allocated when first touched */
};

struct row_index {
    ARRAY(struct table_column) columns; /* by metric */
};

/* Where a row's number is kept, or NULL if its page is not there yet. */
static inline uint32_t *row_index_place(const struct row_index *index, uint32_t key,
                                        uint32_t metric) {
    if (metric >= index->columns.count ||
        key / TABLE_PAGE >= index->columns.items[metric].pages.count)
        return NULL;
    uint32_t *page = index->columns.items[metric].pages.items[key / TABLE_PAGE];
    return page ? &page[key % TABLE_PAGE] : NULL;
}

/* The row's number, from 1; or 0. */
static inline uint32_t row_index_find(const struct row_index *index, uint32_t key,
                                      uint32_t metric) {
    const uint32_t *number = row_index_place(index, key, metric);
    return number ? *number : 0;
}

NEVER_NULL uint32_t *row_index_add_page(struct row_index *index, uint32_t key, uint32_t metric);

/* Where a row's number is kept, which is 0 until the caller sets it. */
static inline uint32_t *row_index_claim(struct row_index *index, uint32_t key, uint32_t metric) {
    uint32_t *number = row_index_place(index, key, metric);
    return number ? number : row_index_add_page(index, key, metric);
}

void row_index_free(struct row_index *index);

#endif
