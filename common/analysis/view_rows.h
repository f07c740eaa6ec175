/* The rows of a view or a comparison. There may be millions, so a row that stands for a function,
 * or for a loop or a line in one, only refers to that, and its place is made when it is asked for.
 * Zeroed rows are empty. They own their arrays, and borrow the run and the names of places. */
#ifndef ANALYSIS_VIEW_ROWS_H
#define ANALYSIS_VIEW_ROWS_H

#include "analysis/run.h"

enum row_source {
    ROW_OF_FUNCTION,
    ROW_OF_SCOPE, /* the function's place, moved to the scope's line */
    ROW_OF_PLACE,
};

/* Fields that a place has too mean the same. */
struct row {
    uint32_t parent, depth, function;
    union {
        uint32_t scope;
        uint32_t place; /* its position in `places` */
    };
    uint8_t source, activity;
    bool is_inlined : 1, is_loop : 1, is_line : 1;
};

struct rows {
    struct row *items;
    size_t count, capacity;
    ARRAY(struct place) places;
    const struct run *run; /* NULL if all rows are of places */
};

static inline struct row row_of_function(const struct run *run, uint32_t function) {
    bool is_inlined = run_function_scope(run, function)->relation == RELATION_INLINED;
    return (struct row){.function = function, .is_inlined = is_inlined};
}

static inline struct row row_of_scope(const struct run *run, uint32_t function, uint32_t scope) {
    struct row row = row_of_function(run, function);
    row.source = ROW_OF_SCOPE;
    row.scope = scope;
    row.is_loop = scopes_get(&run->dataset.scopes, scope)->kind == SCOPE_LOOP;
    return row;
}

struct place row_place(const struct run *run, struct row row);
struct place rows_place(const struct rows *rows, uint32_t row);

/* Replaces a row, or with the number of rows adds one. */
void rows_set_place(struct rows *rows, size_t row, struct place place);

static inline void rows_add_place(struct rows *rows, struct place place) {
    rows_set_place(rows, rows->count, place);
}

static inline void rows_free(struct rows *rows) {
    array_free(rows);
    array_free(&rows->places);
}

#endif
