/* What the kinds of view share while one is built; private to view*.c. The builder visits the
 * contexts from the top, and asks the kind's row_finder which row owns each. */
#ifndef ANALYSIS_VIEW_BUILDER_H
#define ANALYSIS_VIEW_BUILDER_H

#include "analysis/view.h"

/* What a context inherits from those above it. */
struct surroundings {
    uint32_t function;
    uint32_t line; /* the line scope that it lies in within that function, or 0 */
    uint32_t frame_context;
};

struct view_builder {
    struct view *view;
    const struct run *run;
    const struct cct *tree;
    const struct view_request *request;
    struct surroundings *around; /* by context */
    struct id_map rows, sites;
    ARRAY(uint32_t) open_until; /* by row: the end of the last visit that opened it */
    ARRAY(bool) is_shared;      /* by row: it lies in several functions */
    uint32_t *row_of_scope;     /* a cache, where the row follows from the scope alone */
    uint32_t *callers;          /* by function: the farthest row of its outermost activation */
    bool *matches;              /* by function: whether the request starts there */
    bool has_start;             /* the request names functions */

    /* The context in hand. */
    uint32_t position, context;
    uint32_t inherited; /* the owner of its parent */
    const struct visit *visit;
    const struct scope *scope;
    uint32_t function; /* 0 unless it is a frame */
};

typedef uint32_t row_finder(struct view_builder *builder);

row_finder row_by_function, row_by_loop, row_by_line, row_by_file, row_by_module, row_by_group;
row_finder row_by_variable, row_by_activity, row_by_call, row_by_match;
row_finder row_by_path, row_by_callers;

/* Finds the row of a key, or adds it. */
uint32_t builder_add_row(struct view_builder *builder, uint64_t key, struct place place);

/* Gives the row the inclusive cost of the context in hand, unless it has that already from above.
 * Returns the row. */
uint32_t builder_open_row(struct view_builder *builder, uint32_t row);

static inline bool builder_row_is_open(const struct view_builder *builder, uint32_t row) {
    return builder->position < builder->open_until.items[row];
}

/* The function that the context in hand is, or lies in. */
static inline uint32_t builder_host(const struct view_builder *builder) {
    return builder->around[builder->context].function;
}

static inline struct place builder_host_place(const struct view_builder *builder) {
    return builder->run->functions.items[builder_host(builder)];
}

static inline uint32_t builder_host_row(struct view_builder *builder) {
    return builder_add_row(builder, builder_host(builder), builder_host_place(builder));
}

/* A function's place, moved to a scope's line. */
struct place builder_place_at(const struct view_builder *builder, struct place function,
                              const struct scope *scope);

/* Of the loop in hand. Copies are joined by their line; without one, each is a loop of its own. */
uint64_t builder_loop_key(const struct view_builder *builder);

/* A dense id, above those of all functions, for a loop, a line or a call. */
uint32_t builder_site(struct view_builder *builder, uint64_t key);

#endif
