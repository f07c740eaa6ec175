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
    struct cct keys; /* has a node for each row, with the row's site in place of a scope */
    struct id_map sites;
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
    uint32_t scope_id;
    uint32_t function; /* 0 unless it is a frame */
};

typedef uint32_t row_finder(struct view_builder *builder);

row_finder row_by_function, row_by_loop, row_by_line, row_by_file, row_by_module, row_by_group;
row_finder row_by_variable, row_by_activity, row_by_call, row_by_match;
row_finder row_by_path, row_by_callers;

/* These find the row that a site has below the given parent, or add it. A site is the id of a
 * function, or comes from builder_site(). */
uint32_t builder_add_row(struct view_builder *builder, uint32_t site, struct row row);
uint32_t builder_add_place(struct view_builder *builder, uint32_t site, struct place place);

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

static inline uint32_t builder_host_row(struct view_builder *builder) {
    uint32_t host = builder_host(builder);
    return builder_add_row(builder, host, row_of_function(builder->run, host));
}

/* For the loop or the line in hand. */
static inline struct row builder_row_here(const struct view_builder *builder) {
    return row_of_scope(builder->run, builder_host(builder), builder->scope_id);
}

/* A dense id, above those of all functions, for a loop, a line, a call and the like. */
uint32_t builder_site(struct view_builder *builder, uint64_t key);

/* Of the loop in hand. Copies are joined by their line; without one, each is a loop of its own. */
uint32_t builder_loop_site(struct view_builder *builder);

#endif
