#include "analysis/view_builder.h"
#include "cct/placeholder.h"

const char *view_keep(struct view *view, char *text) {
    uint32_t id = names_add(&view->names, text);
    free(text);
    return names_get(&view->names, id);
}

static bool are_equal(const char *a, const char *b) {
    return a == b || strcmp(a, b) == 0;
}

/* A line of a template or a macro lies in several functions. */
static void join_places(struct view_builder *builder, uint32_t id, struct place place) {
    struct place known = view_place(builder->view, id);
    bool has_two_names = !are_equal(known.name, place.name);
    bool has_two_modules = !are_equal(known.module, place.module);
    builder->is_shared.items[id] |= has_two_names;
    if (has_two_names && strcmp(place.name, known.name) < 0) {
        known.name = place.name;
        known.function = place.function;
    }
    known.module = has_two_modules ? "" : known.module;
    if (has_two_names || has_two_modules)
        rows_set_place(&builder->view->rows, id, known);
}

static uint32_t finish_new_row(struct view_builder *builder) {
    struct rows *rows = &builder->view->rows;
    struct row *row = &array_last(rows);
    row->depth = row->parent ? rows->items[row->parent].depth + 1 : 0;
    row->activity = (uint8_t)activity_of(&builder->run->activities, builder->context);
    array_push(&builder->open_until, 0);
    array_push(&builder->is_shared, false);
    return (uint32_t)rows->count - 1;
}

uint32_t builder_add_row(struct view_builder *builder, uint32_t site, struct row row) {
    struct rows *rows = &builder->view->rows;
    uint32_t id = cct_child(&builder->keys, row.parent, site);
    if (id == rows->count) {
        array_push(rows, row);
        return finish_new_row(builder);
    }
    rows->items[id].is_inlined &= row.is_inlined;
    if (rows->items[id].function != row.function)
        join_places(builder, id, row_place(builder->run, row));
    return id;
}

uint32_t builder_add_place(struct view_builder *builder, uint32_t site, struct place place) {
    struct rows *rows = &builder->view->rows;
    uint32_t id = cct_child(&builder->keys, place.parent, site);
    if (id == rows->count) {
        rows_add_place(rows, place);
        return finish_new_row(builder);
    }
    rows->items[id].is_inlined &= place.is_inlined;
    join_places(builder, id, place);
    return id;
}

/* The root opens nothing: what lies below it is no part of its own row. */
uint32_t builder_open_row(struct view_builder *builder, uint32_t row) {
    struct view *view = builder->view;
    struct view_context *context = &view->contexts[builder->context];
    if (builder->context == CCT_ROOT || context->opens || view->has_only_own_costs)
        return row;
    uint32_t above = row;
    for (; above && !builder_row_is_open(builder, above); above = view->rows.items[above].parent)
        builder->open_until.items[above] = builder->visit->end;
    context->opens = row;
    context->already_open = above & INT32_MAX;
    return row;
}

uint32_t builder_site(struct view_builder *builder, uint64_t key) {
    return (uint32_t)run_function_count(builder->run) + id_map_number(&builder->sites, key, NULL);
}

uint32_t builder_loop_site(struct view_builder *builder) {
    const struct scope *loop = builder->scope;
    return builder_site(builder, run_has_source(builder->run, loop)
                                     ? id_map_key(loop->file, loop->line)
                                     : builder->scope_id);
}

static row_finder *const row_finders[] = {
    [VIEW_FUNCTION] = row_by_function, [VIEW_LOOP] = row_by_loop,
    [VIEW_LINE] = row_by_line,         [VIEW_FILE] = row_by_file,
    [VIEW_MODULE] = row_by_module,     [VIEW_GROUP] = row_by_group,
    [VIEW_VARIABLE] = row_by_variable, [VIEW_ACTIVITY] = row_by_activity,
    [VIEW_CALL] = row_by_call,         [VIEW_RANK] = row_by_match,
    [VIEW_THREAD] = row_by_match,      [VIEW_PATHS] = row_by_path,
    [VIEW_CALLERS] = row_by_callers,
};

static bool is_gpu_operation(const struct cct *tree, uint32_t context) {
    const struct scope *scope = cct_scope(tree, context);
    return scope->kind == SCOPE_PLACEHOLDER &&
           name_is_of_gpu_operation(cct_name(tree, scope->name));
}

/* A call of a GPU's runtime says little without the operation and the kernel that it leads to. */
static bool is_hidden(const struct view_builder *builder, uint32_t context) {
    const struct run *run = builder->run;
    if (!view_is_own_code(builder->request, run))
        return false;
    /* Where a path is cut within a library, its functions at least keep what they inlined. */
    if (!context_is_charged(&run->own, context))
        return !own_code_site(&run->own, context) && builder->scope->relation == RELATION_INLINED;
    if (!builder->request->keeps_library_calls)
        return true;
    return own_code_call(&run->own, context) != context &&
           !is_gpu_operation(builder->tree, context) &&
           !is_gpu_operation(builder->tree, cct_parent(builder->tree, context)) &&
           activity_of(&run->activities, context) ==
               activity_of(&run->activities, cct_parent(builder->tree, context));
}

/* Hidden library code passes for one more instruction of the own code that it is charged to. */
static void place_context(struct view_builder *builder, const struct visits *visits,
                          uint32_t position) {
    uint32_t context = visits->items[position].context;
    uint32_t parent = cct_parent(builder->tree, context);
    builder->position = position;
    builder->visit = &visits->items[position];
    builder->context = context;
    builder->scope = cct_scope(builder->tree, context);
    builder->scope_id = cct_scope_id(builder->tree, context);
    builder->function = run_function(builder->run, context);
    builder->view->contexts[context].is_hidden = is_hidden(builder, context);
    if (builder->view->contexts[context].is_hidden) {
        static const struct scope instruction = {.kind = SCOPE_INSTRUCTION,
                                                 .relation = RELATION_ENCLOSED};
        builder->scope = &instruction;
        builder->scope_id = 0;
        builder->function = 0;
    }
    builder->inherited = parent == CCT_ROOT ? 0 : builder->view->contexts[parent].owner;

    struct surroundings *around = &builder->around[context];
    if (builder->function)
        *around = (struct surroundings){builder->function, 0, context};
    else
        *around = builder->around[parent];
    if (builder->scope->kind == SCOPE_LINE)
        around->line = builder->scope_id;

    uint32_t owner = row_finders[builder->request->kind](builder);
    builder->view->contexts[context].owner = owner;
    if (builder->visit->has_own_cost)
        builder_open_row(builder, owner);
}

/* The visits jump about in the arrays of a large tree. */
static void prefetch_visits(const struct view_builder *builder, const struct visits *visits,
                            size_t position) {
    const size_t distance = 8;
    if (position + 2 * distance >= visits->count)
        return;
    uint32_t far = visits->items[position + 2 * distance].context;
    __builtin_prefetch(&builder->tree->contexts.items[far]);
    __builtin_prefetch(&builder->view->contexts[far]);
    __builtin_prefetch(&builder->around[far]);
    __builtin_prefetch(&builder->run->own.of_context.items[far]);
    uint32_t scope = cct_scope_id(builder->tree, visits->items[position + distance].context);
    __builtin_prefetch(scopes_get(builder->tree->scopes, scope));
    __builtin_prefetch(&builder->run->frames.of_scope.items[scope]);
}

static void name_shared_rows(struct view_builder *builder) {
    struct view *view = builder->view;
    for (uint32_t id = 1; id < view->rows.count; id++) {
        if (!builder->is_shared.items[id])
            continue;
        struct place place = view_place(view, id);
        place.name = view_keep(view, format_string("%s and others", place.name));
        rows_set_place(&view->rows, id, place);
    }
}

static bool *find_starts(const struct run *run, const struct view_request *request) {
    bool *matches = allocate(run_function_count(run), sizeof *matches);
    for (uint32_t id = 1; id < run_function_count(run); id++) {
        if (request->pattern)
            matches[id] = pattern_matches(request->pattern, run_function_name(run, id));
        else
            matches[id] = !request->function || id == request->function;
        matches[id] &= !request->functions || request->functions[id];
    }
    return matches;
}

void view_build(struct view *view, const struct run *run, const struct visits *visits,
                const struct view_request *request) {
    const struct cct *tree = &run->dataset.tree;
    *view = (struct view){.rows.run = run,
                          .contexts = allocate(cct_size(tree), sizeof *view->contexts),
                          .is_nested = request->kind == VIEW_GROUP || request->kind == VIEW_CALLERS,
                          .has_only_own_costs =
                              request->kind == VIEW_ACTIVITY || request->kind == VIEW_CALL};
    struct view_builder builder = {
        .view = view,
        .run = run,
        .tree = tree,
        .request = request,
        .around = allocate(cct_size(tree), sizeof *builder.around),
        .row_of_scope = allocate(tree->scopes->list.count, sizeof(uint32_t)),
        .callers = allocate(run_function_count(run), sizeof(uint32_t)),
        .matches = find_starts(run, request),
        .has_start = request->pattern || request->function,
    };
    cct_init(&builder.keys, NULL);
    rows_add_place(&view->rows, place_named("<total>"));
    array_push(&builder.open_until, 0);
    array_push(&builder.is_shared, false);
    for (uint32_t position = 0; position < visits->count; position++) {
        prefetch_visits(&builder, visits, position);
        /* An activity follows from the context alone. */
        if (request->kind != VIEW_ACTIVITY || visits->items[position].has_own_cost)
            place_context(&builder, visits, position);
    }
    name_shared_rows(&builder);
    free(builder.around);
    free(builder.row_of_scope);
    free(builder.callers);
    free(builder.matches);
    cct_free(&builder.keys);
    id_map_free(&builder.sites);
    array_free(&builder.open_until);
    array_free(&builder.is_shared);
}

void view_free(struct view *view) {
    rows_free(&view->rows);
    free(view->contexts);
    names_free(&view->names);
    *view = (struct view){0};
}

struct cct_children view_children(const struct view *view) {
    struct cct_children children = {allocate(view->rows.count, sizeof(uint32_t)),
                                    allocate(view->rows.count, sizeof(uint32_t))};
    for (uint32_t row = (uint32_t)view->rows.count - 1; row > 0; row--) {
        uint32_t *first = &children.first[view->rows.items[row].parent];
        children.next[row] = *first;
        *first = row;
    }
    return children;
}

/* Whether `row` is `from`, or lies above that and below `until`. */
static bool is_on_the_way(const struct view *view, uint32_t row, uint32_t from, uint32_t until) {
    while (from != until && from > row)
        from = view->rows.items[from].parent;
    return from == row && from != until;
}

bool view_row_owns(const struct view *view, uint32_t row, uint32_t context) {
    uint32_t owner = view->contexts[context].owner;
    return row == 0 || row == owner || (view->is_nested && is_on_the_way(view, row, owner, 0));
}

bool *view_contexts_of_row(const struct view *view, const struct cct *tree, uint32_t row) {
    bool *is_inside = allocate(cct_size(tree), sizeof *is_inside);
    for (uint32_t id = 1; id < cct_size(tree); id++) {
        const struct view_context *context = &view->contexts[id];
        if (row == 0 || view->has_only_own_costs)
            is_inside[id] = view_row_owns(view, row, id);
        else
            is_inside[id] = is_inside[cct_parent(tree, id)] ||
                            is_on_the_way(view, row, context->opens, context->already_open);
    }
    is_inside[CCT_ROOT] = view_row_owns(view, row, CCT_ROOT);
    return is_inside;
}
