/* A table describes which members of an array of structs to show, and is written as aligned text,
 * CSV or JSON. Each struct starts with a struct place. A table owns its list of columns only. */
#ifndef REPORT_TABLE_H
#define REPORT_TABLE_H

#include "analysis/place.h"
#include "base/json_writer.h"
#include "report/printer.h"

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
    return column->values ? &column->values[row] : table_cell(table, row, column->offset);
}

/* Appends text as a code span of Markdown, in which nothing has a meaning. */
void buffer_add_code_span(struct buffer *markdown, const char *text);

/* Adds name, file, line and module, for CSV and JSON. */
void table_add_place(struct table *table);

/* Replaces `text` by a cell that is no bar, as text shows it. The result lies in that buffer. */
const char *table_format_cell(const struct table *table, const struct column *column, size_t row,
                              const struct printer *printer, struct buffer *text);

/* Each frees the table's columns. JSON is an array of objects, as the member `key`. */
void table_print_text(struct table *table, struct printer *printer);
void table_print_markdown(struct table *table, struct printer *printer);
void table_print_csv(struct table *table, struct printer *printer);
void table_print_json(struct table *table, struct printer *printer, struct json_writer *json,
                      const char *key);

#endif
