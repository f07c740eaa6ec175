/* The views that follow calls: down from the root, or up from a function. */
#include "analysis/view_builder.h"

static bool is_shown_in_paths(const struct view_builder *builder) {
    const struct scope *scope = builder->scope;
    if (scope->kind == SCOPE_LINE)
        return builder->request->has_lines && run_has_source(builder->run, scope);
    return scope->kind == SCOPE_LOOP && builder->request->has_loops;
}

/* Loops and lines of one number differ in the top bit of their keys, which no file's id has. */
static uint32_t site_within_function(struct view_builder *builder) {
    const struct scope *scope = builder->scope;
    if (scope->kind == SCOPE_LOOP)
        return builder_loop_site(builder);
    return builder_site(builder, UINT64_C(1) << 63 | id_map_key(scope->file, scope->line));
}

uint32_t row_by_path(struct view_builder *builder) {
    uint32_t above = cct_parent(builder->tree, builder->context);
    uint32_t parent = builder->around[above].function ? builder->inherited : 0;
    if (!parent && builder->has_start && !builder->matches[builder->function])
        return 0;
    if (builder_host(builder) == 0)
        return builder->visit->has_own_cost ? builder_host_row(builder) : 0;
    if (!builder->function && !(parent && is_shown_in_paths(builder)))
        return builder->inherited;
    struct row row = builder->function ? row_of_function(builder->run, builder->function)
                                       : builder_row_here(builder);
    row.is_line = !builder->function && !row.is_loop;
    row.is_inlined = builder->scope->relation == RELATION_INLINED;
    row.parent = parent;
    uint32_t site = builder->function ? builder->function : site_within_function(builder);
    return builder_open_row(builder, builder_add_row(builder, site, row));
}

static uint32_t add_callers(struct view_builder *builder, uint32_t row) {
    const struct cct *tree = builder->tree;
    uint32_t context = builder->around[builder->context].frame_context;
    for (unsigned level = 0; level < builder->request->levels; level++) {
        const struct surroundings *caller = &builder->around[cct_parent(tree, context)];
        if (!caller->function)
            break;
        const struct scope *line = scopes_get(tree->scopes, caller->line);
        struct row calling = row_of_scope(builder->run, caller->function, caller->line);
        context = caller->frame_context;
        calling.is_inlined = cct_scope(tree, context)->relation == RELATION_INLINED;
        calling.parent = row;
        uint32_t site = caller->function;
        if (run_has_source(builder->run, line)) {
            /* No file has the greatest id, so these keys differ from those of lines. */
            uint32_t at = builder_site(builder, id_map_key(line->file, line->line));
            site = builder_site(builder, ~id_map_key(at, caller->function));
        }
        row = builder_add_row(builder, site, calling);
    }
    return row;
}

/* Only inclusive costs count in this view. */
static uint32_t row_by_callers_of_loop(struct view_builder *builder) {
    if (builder->scope->kind != SCOPE_LOOP || !builder_host(builder))
        return 0;
    uint32_t row = builder_add_row(builder, builder_loop_site(builder), builder_row_here(builder));
    if (!builder_row_is_open(builder, row))
        builder_open_row(builder, add_callers(builder, row));
    return 0;
}

/* The whole cost of a recursive function goes to the callers of its outermost activation. */
uint32_t row_by_callers(struct view_builder *builder) {
    if (builder->request->has_loops)
        return row_by_callers_of_loop(builder);
    if (!builder->function)
        return builder->inherited;
    if (!builder->matches[builder->function])
        return 0;
    uint32_t row = builder_host_row(builder);
    if (!builder_row_is_open(builder, row))
        builder->callers[builder->function] = builder_open_row(builder, add_callers(builder, row));
    return builder->callers[builder->function];
}
