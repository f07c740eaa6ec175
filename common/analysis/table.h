/* A table describes which members of an array of structs to show, and under which
 * titles. report/table.h draws it. Each struct starts with a struct place. A table owns its columns
 * and what it keeps, and borrows the structs. */
#ifndef ANALYSIS_TABLE_H
#define ANALYSIS_TABLE_H

#include "analysis/place.h"
#include "base/memory.h"
#include "metric/metric.h"

enum cell_type {
    CELL_TEXT,    /* const char * */
    CELL_FLAG,    /* bool */
    CELL_INDEX,   /* uint32_t */
    CELL_LINE,    /* uint32_t; 0 is none */
    CELL_ADDRESS, /* uint64_t; 0 is none; for CSV and JSON */
    CELL_COUNT,   /* the rest are doubles, and NaN is none */
    CELL_NUMBER,  /* with the column's own decimals */
    CELL_COST,
    CELL_MEAN, /* a cost that has decimals even if costs are whole */
    CELL_PERCENT,
    CELL_COST_CHANGE, /* with a sign */
    CELL_PERCENT_CHANGE,
    CELL_BAR, /* of a percentage; only on a terminal */
    CELL_CHANGE_BAR,
};

struct column {
    const char *title;
    enum cell_type type;
    size_t offset;
    bool is_optional;     /* gives way to names on a narrow terminal */
    const double *values; /* by row, in place of `offset`; or NULL */
    unsigned decimals;
    const char *unit; /* if not NULL, the text of every row; only CSV has such a column */
};

/* What ends a row of text. */
enum label {
    LABEL_NONE,
    LABEL_FUNCTION, /* its name, and its place if there is room */
    LABEL_CALLER,   /* both in any case */
    LABEL_LINE,     /* file and line, and the function */
    LABEL_PATH,     /* a file's or module's name, and its path */
};

struct table {
    ARRAY(struct column) columns;
    ARRAY(void *) kept; /* titles and values that were made for it */
    const void *items;
    size_t count, stride;

    /* For text. */
    enum label label;
    const char *label_title;
    size_t least_cost_width;
    double least_bar; /* the longest bar stands for at least this percentage */
    bool is_tree;     /* draws the branches that the places' depths describe */
};

#define TABLE_OF(list)                                                                             \
    { .items = (list)->items, .count = (list)->count, .stride = sizeof *(list)->items }

static inline void table_add(struct table *table, const char *title, enum cell_type type,
                             size_t offset) {
    array_push(&table->columns, (struct column){title, type, offset, .is_optional = false});
}

static inline void table_add_optional(struct table *table, const char *title, enum cell_type type,
                                      size_t offset) {
    array_push(&table->columns, (struct column){title, type, offset, .is_optional = true});
}

static inline const void *table_cell(const struct table *table, size_t row, size_t offset) {
    return (const char *)table->items + row * table->stride + offset;
}

static inline const void *column_cell(const struct table *table, const struct column *column,
                                      size_t row) {
    if (column->unit)
        return &column->unit;
    return column->values ? &column->values[row] : table_cell(table, row, column->offset);
}

/* Adds name, file, line and module, for CSV and JSON. */
static inline void table_add_place(struct table *table) {
    table_add(table, "name", CELL_TEXT, offsetof(struct place, name));
    table_add(table, "file", CELL_TEXT, offsetof(struct place, file));
    table_add(table, "line", CELL_LINE, offsetof(struct place, line));
    table_add(table, "module", CELL_TEXT, offsetof(struct place, module));
}

/* CSV has no heading that could say what its costs are in. */
static inline void table_add_unit(struct table *table, const struct metric *metric) {
    bool is_count = !*metric->unit.symbol && !metric_is_derived(metric);
    array_push(&table->columns, (struct column){"unit", CELL_TEXT,
                                                .unit = is_count ? "count" : metric->unit.symbol});
}

/* Takes over the memory, and returns it. */
static inline void *table_keep(struct table *table, void *memory) {
    array_push(&table->kept, memory);
    return memory;
}

static inline void table_free(struct table *table) {
    for (size_t i = 0; i < table->kept.count; i++)
        free(table->kept.items[i]);
    array_free(&table->kept);
    array_free(&table->columns);
}

#endif
