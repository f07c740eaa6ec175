#include "analysis/view.h"

#include "base/file.h"
#include "cct/made_up_names.h"

/* What a context inherits from those above it. */
struct surroundings {
    uint32_t function;
    uint32_t line; /* the line scope that it lies in within that function, or 0 */
    uint32_t frame_context;
};

struct builder {
    struct view *view;
    const struct inquiry *inquiry;
    const struct view_request *request;
    struct surroundings *around; /* by context */
    struct id_map rows, sites;
    ARRAY(uint32_t) open_until; /* by row: the end of the last visit that opened it */
    ARRAY(bool) is_shared;      /* by row */
    uint32_t *row_of_scope;     /* a cache, where the row follows from the scope alone */
    uint32_t *callers;          /* by function: the farthest row of its outermost activation */
    bool *matches;              /* by function */

    /* The context in hand. */
    uint32_t position, context, inherited;
    const struct visit *visit;
    const struct scope *scope;
    uint32_t function; /* 0 unless it is a frame */
};

static uint64_t pair(uint32_t first, uint32_t second) {
    return (uint64_t)first << 32 | second;
}

const char *view_keep(struct view *view, char *text) {
    uint32_t id = names_add(&view->names, text);
    free(text);
    return names_get(&view->names, id);
}

static uint32_t add_row(struct builder *builder, uint64_t key, struct place place) {
    struct view *view = builder->view;
    uint32_t *id = id_map_place(&builder->rows, key);
    if (!*id) {
        *id = (uint32_t)view->rows.count;
        place.depth = place.parent ? view->rows.items[place.parent].depth + 1 : 0;
        array_push(&view->rows, place);
        array_push(&builder->open_until, 0);
        array_extend(&builder->is_shared, view->rows.count);
    }
    struct place *row = &view->rows.items[*id];
    row->is_inlined &= place.is_inlined;
    if (!builder->is_shared.items[*id] && row->name != place.name &&
        strcmp(row->name, place.name) != 0) {
        /* A line of a template or a macro lies in several functions. */
        row->name = view_keep(view, format_string("%s and others", row->name));
        builder->is_shared.items[*id] = true;
    }
    if (row->module != place.module && strcmp(row->module, place.module) != 0)
        row->module = "";
    return *id;
}

static bool is_open(const struct builder *builder, uint32_t row) {
    return builder->position < builder->open_until.items[row];
}

/* The root opens nothing: what lies below it is no part of its own row. */
static void open_row(struct builder *builder, uint32_t row) {
    struct view *view = builder->view;
    struct view_context *context = &view->contexts[builder->context];
    if (builder->context == CCT_ROOT || context->opens)
        return;
    for (context->opens = row; row && !is_open(builder, row); row = view->rows.items[row].parent)
        builder->open_until.items[row] = builder->visit->end;
    context->already_open = row;
}

static uint32_t opened(struct builder *builder, uint32_t row) {
    open_row(builder, row);
    return row;
}

static uint32_t host_function(const struct builder *builder) {
    return builder->around[builder->context].function;
}

static struct place host_place(const struct builder *builder) {
    return builder->inquiry->functions.items[host_function(builder)];
}

static uint32_t function_row(struct builder *builder) {
    return add_row(builder, pair(0, host_function(builder)), host_place(builder));
}

static uint32_t own_by_function(struct builder *builder) {
    if (builder->function)
        return opened(builder, function_row(builder));
    return host_function(builder) ? builder->inherited : function_row(builder);
}

static bool has_source(const struct builder *builder, const struct scope *scope) {
    return scope->line && *inquiry_file(builder->inquiry, scope);
}

/* The host function's place, moved to a scope's line. */
static struct place place_at(const struct builder *builder, struct place place,
                             const struct scope *scope) {
    bool is_known = has_source(builder, scope);
    place.file = is_known ? cct_name(builder->inquiry->tree, scope->file) : "";
    place.line = is_known ? scope->line : 0;
    place.is_loop = scope->kind == SCOPE_LOOP;
    return place;
}

/* Copies of a loop are joined by their line. Without one, each scope is a loop of its own. */
static uint64_t loop_key(const struct builder *builder) {
    return has_source(builder, builder->scope)
               ? pair(builder->scope->file, builder->scope->line)
               : pair(0, cct_scope_id(builder->inquiry->tree, builder->context));
}

static uint32_t own_by_loop(struct builder *builder) {
    if (builder->scope->kind != SCOPE_LOOP)
        return builder->function ? 0 : builder->inherited;
    struct place place = place_at(builder, host_place(builder), builder->scope);
    return opened(builder, add_row(builder, loop_key(builder), place));
}

/* Cost that lies in no line stays with its loop's or function's first line, or else the function.
 */
static uint32_t own_by_line(struct builder *builder) {
    const struct scope *scope = builder->scope;
    bool is_instruction = scope->kind == SCOPE_INSTRUCTION;
    if (scope->kind != SCOPE_LINE && builder->around[builder->context].line)
        return builder->inherited;
    if (scope->kind != SCOPE_LINE && !is_instruction && !builder->visit->has_own_cost)
        return 0;
    struct place place = place_at(builder, host_place(builder), scope);
    place.is_loop = false;
    uint64_t key = place.line ? pair(scope->file, scope->line) : pair(0, host_function(builder));
    return opened(builder, add_row(builder, key, place));
}

/* For what lies in no module, such as a placeholder: a row under its own name, if it has cost. */
static uint32_t own_outside_modules(struct builder *builder) {
    return builder->visit->has_own_cost ? function_row(builder) : 0;
}

static uint32_t own_by_module(struct builder *builder) {
    if (!builder->function && builder->inherited)
        return builder->inherited;
    if (!builder->scope->module)
        return own_outside_modules(builder);
    const char *module = cct_name(builder->inquiry->tree, builder->scope->module);
    struct place place = place_named(path_base(module));
    place.module = module;
    return opened(builder, add_row(builder, pair(builder->scope->module, 0), place));
}

static uint32_t own_by_file(struct builder *builder) {
    const struct scope *scope = builder->scope;
    const char *file = inquiry_file(builder->inquiry, scope);
    if (!*file && !builder->function && builder->inherited)
        return builder->inherited;
    if (!*file && !scope->module)
        return own_outside_modules(builder);
    struct place place = place_named(*file ? path_base(file) : UNKNOWN_FILE);
    place.file = file;
    place.module = cct_name(builder->inquiry->tree, scope->module);
    uint64_t key = *file ? pair(scope->file, 0) : pair(scope->module, 1);
    return opened(builder, add_row(builder, key, place));
}

/* The row of "solver/setup" hangs from that of "solver". */
static uint32_t group_row(struct builder *builder, const char *path) {
    struct names *names = &builder->view->names;
    uint32_t row = 0;
    for (size_t length = 0; path[length];) {
        length += 1 + strcspn(path + length + 1, "/");
        uint32_t name = names_add_bytes(names, (struct bytes){(const uint8_t *)path, length});
        struct place place = place_named(names_get(names, name));
        place.parent = row;
        row = add_row(builder, name, place);
    }
    return row;
}

static uint32_t own_by_group(struct builder *builder) {
    const struct scope *scope = builder->scope;
    if (scope->group) {
        uint32_t *row =
            &builder->row_of_scope[cct_scope_id(builder->inquiry->tree, builder->context)];
        if (!*row)
            *row = group_row(builder, cct_name(builder->inquiry->tree, scope->group));
        return opened(builder, *row);
    }
    if (scope->relation != RELATION_CALLED && builder->inherited)
        return builder->inherited;
    return builder->visit->has_own_cost ? add_row(builder, 0, place_named("<no group>")) : 0;
}

/* One of TAU's aggregates hangs from its type, and is called "Vector<double> x". */
static uint32_t own_by_variable(struct builder *builder) {
    if (builder->scope->kind != SCOPE_VARIABLE)
        return builder->function ? 0 : builder->inherited;
    const struct cct *tree = builder->inquiry->tree;
    const struct scope *above = cct_scope(tree, cct_parent(tree, builder->context));
    if (above->kind != SCOPE_PLACEHOLDER || *cct_name(tree, above->name) == '<')
        return opened(builder, function_row(builder));
    struct place place = host_place(builder);
    place.name =
        view_keep(builder->view, format_string("%s %s", cct_name(tree, above->name), place.name));
    return opened(builder, add_row(builder, pair(above->name, builder->function), place));
}

static uint32_t own_by_match(struct builder *builder) {
    if (builder->request->pattern && !builder->matches[host_function(builder)])
        return 0;
    return opened(builder, add_row(builder, 0, place_named("")));
}

/* A dense id for a function or a loop, or with a line for a call that a function makes. */
static uint32_t site_of(struct builder *builder, uint64_t key) {
    uint32_t *site = id_map_place(&builder->sites, key);
    if (!*site)
        *site = (uint32_t)(builder->inquiry->functions.count + builder->sites.entries.count);
    return *site;
}

static uint32_t own_by_path(struct builder *builder) {
    uint32_t above = cct_parent(builder->inquiry->tree, builder->context);
    uint32_t parent = builder->around[above].function ? builder->inherited : 0;
    bool is_loop = builder->request->has_loops && builder->scope->kind == SCOPE_LOOP;
    if (!parent && builder->request->pattern && !builder->matches[builder->function])
        return 0;
    if (host_function(builder) == 0)
        return builder->visit->has_own_cost ? function_row(builder) : 0;
    if (!builder->function && !(is_loop && parent))
        return builder->inherited;
    struct place place = host_place(builder);
    uint32_t site = builder->function;
    if (is_loop) {
        place = place_at(builder, place, builder->scope);
        site = site_of(builder, loop_key(builder));
    }
    place.is_inlined = builder->scope->relation == RELATION_INLINED;
    place.parent = parent;
    return opened(builder, add_row(builder, pair(parent, site), place));
}

static uint32_t add_callers(struct builder *builder, uint32_t row) {
    const struct cct *tree = builder->inquiry->tree;
    uint32_t context = builder->context;
    for (unsigned level = 0; level < builder->request->levels; level++) {
        const struct surroundings *caller = &builder->around[cct_parent(tree, context)];
        if (!caller->function)
            break;
        const struct scope *line = scopes_get(tree->scopes, caller->line);
        struct place place =
            place_at(builder, builder->inquiry->functions.items[caller->function], line);
        uint32_t at = place.line ? site_of(builder, pair(line->file, line->line)) : 0;
        context = caller->frame_context;
        place.is_inlined = cct_scope(tree, context)->relation == RELATION_INLINED;
        place.parent = row;
        /* No file has the greatest id, so these keys differ from those of lines. */
        uint32_t site = site_of(builder, ~pair(at, caller->function));
        row = add_row(builder, pair(row, site), place);
    }
    return row;
}

/* The whole cost of a recursive function goes to the callers of its outermost activation. */
static uint32_t own_by_callers(struct builder *builder) {
    if (!builder->function)
        return builder->inherited;
    if (!builder->matches[builder->function])
        return 0;
    uint32_t row = function_row(builder);
    if (!is_open(builder, row))
        builder->callers[builder->function] = opened(builder, add_callers(builder, row));
    return builder->callers[builder->function];
}

static uint32_t (*const owners[])(struct builder *) = {
    [VIEW_FUNCTION] = own_by_function, [VIEW_LOOP] = own_by_loop,
    [VIEW_LINE] = own_by_line,         [VIEW_FILE] = own_by_file,
    [VIEW_MODULE] = own_by_module,     [VIEW_GROUP] = own_by_group,
    [VIEW_VARIABLE] = own_by_variable, [VIEW_RANK] = own_by_match,
    [VIEW_THREAD] = own_by_match,      [VIEW_PATHS] = own_by_path,
    [VIEW_CALLERS] = own_by_callers,
};

static void place_context(struct builder *builder, uint32_t position) {
    const struct inquiry *inquiry = builder->inquiry;
    builder->position = position;
    builder->visit = &inquiry->visits.items[position];
    uint32_t context = builder->context = builder->visit->context;
    uint32_t parent = cct_parent(inquiry->tree, context);
    builder->scope = cct_scope(inquiry->tree, context);
    builder->function = inquiry_function(inquiry, context);
    builder->inherited = parent == CCT_ROOT ? 0 : builder->view->contexts[parent].owner;

    struct surroundings *around = &builder->around[context];
    *around = builder->function ? (struct surroundings){builder->function, 0, context}
                                : builder->around[parent];
    if (builder->scope->kind == SCOPE_LINE)
        around->line = cct_scope_id(inquiry->tree, context);

    uint32_t owner = owners[builder->request->kind](builder);
    builder->view->contexts[context].owner = owner;
    if (builder->visit->has_own_cost)
        open_row(builder, owner);
}

void view_build(struct view *view, const struct inquiry *inquiry,
                const struct view_request *request) {
    size_t function_count = inquiry->functions.count;
    *view =
        (struct view){.contexts = allocate(cct_size(inquiry->tree), sizeof *view->contexts),
                      .is_nested = request->kind == VIEW_GROUP || request->kind == VIEW_CALLERS};
    struct builder builder = {
        .view = view,
        .inquiry = inquiry,
        .request = request,
        .around = allocate(cct_size(inquiry->tree), sizeof *builder.around),
        .row_of_scope = allocate(inquiry->tree->scopes->list.count, sizeof(uint32_t)),
        .callers = allocate(function_count, sizeof(uint32_t)),
        .matches = allocate(function_count, sizeof(bool)),
    };
    for (size_t id = 1; request->pattern && id < function_count; id++)
        builder.matches[id] = pattern_matches(request->pattern, inquiry->functions.items[id].name);
    array_push(&view->rows, place_named("<total>"));
    array_push(&builder.open_until, 0);
    for (uint32_t position = 0; position < inquiry->visits.count; position++)
        place_context(&builder, position);
    free(builder.around);
    free(builder.row_of_scope);
    free(builder.callers);
    free(builder.matches);
    id_map_free(&builder.rows);
    id_map_free(&builder.sites);
    array_free(&builder.open_until);
    array_free(&builder.is_shared);
}

void view_free(struct view *view) {
    array_free(&view->rows);
    free(view->contexts);
    names_free(&view->names);
}
