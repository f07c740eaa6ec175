#include "metric/row_index.h"

uint32_t *row_index_add_page(struct row_index *index, uint32_t key, uint32_t metric) {
    array_extend(&index->columns, (size_t)metric + 1);
    struct table_column *column = &index->columns.items[metric];
    array_extend(&column->pages, key / TABLE_PAGE + 1);
    uint32_t *page = column->pages.items[key / TABLE_PAGE] = allocate(TABLE_PAGE, sizeof *page);
    return &page[key % TABLE_PAGE];
}

void row_index_free(struct row_index *index) {
    for (size_t metric = 0; metric < index->columns.count; metric++) {
        struct table_column *column = &index->columns.items[metric];
        for (size_t page = 0; page < column->pages.count; page++)
            free(column->pages.items[page]);
        array_free(&column->pages);
    }
    array_free(&index->columns);
}
