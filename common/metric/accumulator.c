#include "metric/accumulator.h"

#include <math.h>

struct statistics accumulator_statistics(const struct accumulator *accumulator,
                                         uint64_t population) {
    struct statistics result = {
        .sum = accumulator->sum, .min = accumulator->least, .max = accumulator->greatest};
    if (accumulator->count < population) {
        result.min = MIN(result.min, 0);
        result.max = MAX(result.max, 0);
    }
    if (accumulator->count == 0)
        return result;
    double count = (double)MAX(population, accumulator->count);
    /* Rounding must not carry the mean outside the values, or the deviation beyond their range. */
    result.mean = fmin(fmax(accumulator->sum / count, result.min), result.max);
    struct accumulator all = {.count = (uint64_t)count - accumulator->count}; /* the zeros */
    accumulator_join(&all, accumulator);
    result.stddev = fmin(sqrt(all.m2 / count), (result.max - result.min) / 2);
    if (isinf(all.m2))
        result.stddev = NAN;
    result.cfvar = result.mean != 0 ? result.stddev / result.mean : 0;
    if (isinf(result.min))
        result.min = NAN;
    if (isinf(result.max))
        result.max = NAN;
    return result;
}

struct accumulator *accumulator_table_append(struct accumulator_table *table, uint32_t key,
                                             uint32_t metric) {
    if (table->rows.count % TABLE_PAGE == 0)
        array_push(&table->row_pages,
                   allocate(TABLE_PAGE * table->width, sizeof(struct accumulator)));
    array_push(&table->rows, (struct row_key){key, metric});
    *row_index_place(&table->index, key, metric) = (uint32_t)table->rows.count;
    return accumulator_table_at(table, table->rows.count - 1);
}

/* A counting sort by key, fed column by column. */
uint32_t *accumulator_table_order(const struct accumulator_table *table) {
    size_t key_count = 0;
    for (size_t metric = 0; metric < table->index.columns.count; metric++)
        key_count = MAX(key_count, table->index.columns.items[metric].count * IDS_IN_A_PAGE);
    uint32_t *starts = allocate(key_count + 1, sizeof *starts);
    for (size_t row = 0; row < table->rows.count; row++)
        starts[table->rows.items[row].key + 1]++;
    for (size_t key = 0; key < key_count; key++)
        starts[key + 1] += starts[key];
    uint32_t *order = allocate(table->rows.count, sizeof *order);
    for (size_t metric = 0; metric < table->index.columns.count; metric++) {
        const struct id_pages *column = &table->index.columns.items[metric];
        for (size_t page = 0; page < column->count; page++) {
            const uint32_t *numbers = column->items[page];
            for (size_t i = 0; numbers && i < IDS_IN_A_PAGE; i++) {
                if (numbers[i])
                    order[starts[page * IDS_IN_A_PAGE + i]++] = numbers[i] - 1;
            }
        }
    }
    free(starts);
    return order;
}

void accumulator_table_free(struct accumulator_table *table) {
    for (size_t page = 0; page < table->row_pages.count; page++)
        free(table->row_pages.items[page]);
    row_index_free(&table->index);
    array_free(&table->row_pages);
    array_free(&table->rows);
}
