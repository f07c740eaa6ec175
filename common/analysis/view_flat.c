/* The views whose rows are parts of the program, wherever those are called. */
#include "analysis/view_builder.h"

#include "base/file.h"
#include "base/text.h"
#include "cct/made_up_names.h"

uint32_t row_by_function(struct view_builder *builder) {
    if (builder->function)
        return builder_open_row(builder, builder_host_row(builder));
    return builder_host(builder) ? builder->inherited : builder_host_row(builder);
}

uint32_t row_by_loop(struct view_builder *builder) {
    if (builder->scope->kind != SCOPE_LOOP)
        return builder->function ? 0 : builder->inherited;
    return builder_open_row(
        builder, builder_add_row(builder, builder_loop_site(builder), builder_row_here(builder)));
}

/* Whether the context calls a function with no line or instruction in between, as in a stack of
 * names, or in a database where code has no lines. */
static bool calls_directly(const struct view_builder *builder) {
    const struct visit *first = builder->visit - builder->position;
    for (const struct visit *child = builder->visit + 1; child < first + builder->visit->end;
         child = first + child->end) {
        const struct scope *scope = cct_scope(builder->tree, child->context);
        if (scope->kind == SCOPE_FUNCTION && scope->relation == RELATION_CALLED)
            return true;
    }
    return false;
}

/* Cost that lies in no line stays with its loop's or function's first line, or else the function.
 */
uint32_t row_by_line(struct view_builder *builder) {
    const struct scope *scope = builder->scope;
    bool is_instruction = scope->kind == SCOPE_INSTRUCTION;
    if (scope->kind != SCOPE_LINE && builder->around[builder->context].line)
        return builder->inherited;
    if (scope->kind != SCOPE_LINE && !is_instruction && !builder->visit->has_own_cost &&
        !(scope->kind == SCOPE_FUNCTION && calls_directly(builder)))
        return 0;
    struct row row = builder_row_here(builder);
    row.is_loop = false;
    uint32_t site = run_has_source(builder->run, scope)
                        ? builder_site(builder, id_map_key(scope->file, scope->line))
                        : row.function;
    return builder_open_row(builder, builder_add_row(builder, site, row));
}

/* For a row that is no function, loop or line. */
static uint32_t add_keyed(struct view_builder *builder, uint64_t key, struct place place) {
    return builder_add_place(builder, builder_site(builder, key), place);
}

/* For what lies in no module, such as a placeholder: a row under its own name, if it has cost. */
static uint32_t row_outside_modules(struct view_builder *builder) {
    return builder->visit->has_own_cost ? builder_host_row(builder) : 0;
}

uint32_t row_by_module(struct view_builder *builder) {
    if (!builder->function && builder->inherited)
        return builder->inherited;
    if (!builder->scope->module)
        return row_outside_modules(builder);
    const char *module = cct_name(builder->tree, builder->scope->module);
    struct place place = place_named(path_base(module));
    place.module = module;
    return builder_open_row(builder,
                            add_keyed(builder, id_map_key(builder->scope->module, 0), place));
}

uint32_t row_by_file(struct view_builder *builder) {
    const struct scope *scope = builder->scope;
    const char *file = run_source_file(builder->run, scope);
    if (!*file && !builder->function && builder->inherited)
        return builder->inherited;
    if (!*file && !scope->module)
        return row_outside_modules(builder);
    struct place place = place_named(*file ? path_base(file) : UNKNOWN_FILE);
    place.file = file;
    place.module = cct_name(builder->tree, scope->module);
    uint64_t key = *file ? id_map_key(scope->file, 0) : id_map_key(scope->module, 1);
    return builder_open_row(builder, add_keyed(builder, key, place));
}

/* The row of "solver/setup" hangs from that of "solver". */
static uint32_t group_row(struct view_builder *builder, const char *path) {
    struct names *names = &builder->view->names;
    uint32_t row = 0;
    for (size_t length = 0; path[length];) {
        length += 1 + strcspn(path + length + 1, "/");
        uint32_t name = names_add_bytes(names, (struct bytes){(const uint8_t *)path, length});
        struct place place = place_named(names_get(names, name));
        place.parent = row;
        row = add_keyed(builder, name, place);
    }
    return row;
}

uint32_t row_by_group(struct view_builder *builder) {
    const struct scope *scope = builder->scope;
    if (scope_group(scope)) {
        uint32_t *row = &builder->row_of_scope[cct_scope_id(builder->tree, builder->context)];
        if (!*row)
            *row = group_row(builder, cct_name(builder->tree, scope->group));
        return builder_open_row(builder, *row);
    }
    if (scope->relation != RELATION_CALLED && builder->inherited)
        return builder->inherited;
    return builder->visit->has_own_cost ? add_keyed(builder, 0, place_named("<no group>")) : 0;
}

/* One of TAU's aggregates hangs from its type, and is called "Vector<double> x". */
uint32_t row_by_variable(struct view_builder *builder) {
    if (builder->scope->kind != SCOPE_VARIABLE)
        return builder->function ? 0 : builder->inherited;
    const struct cct *tree = builder->tree;
    const struct scope *above = cct_scope(tree, cct_parent(tree, builder->context));
    if (above->kind != SCOPE_PLACEHOLDER || *cct_name(tree, above->name) == '<')
        return builder_open_row(builder, builder_host_row(builder));
    struct place place = run_function_place(builder->run, builder_host(builder));
    place.name =
        view_keep(builder->view, format_string("%s %s", cct_name(tree, above->name), place.name));
    return builder_open_row(builder,
                            add_keyed(builder, id_map_key(above->name, builder->function), place));
}

uint32_t row_by_match(struct view_builder *builder) {
    if (builder->request->pattern && !builder->matches[builder_host(builder)])
        return 0;
    return builder_open_row(builder, add_keyed(builder, 0, place_named("")));
}

/* The views whose rows follow from the activities of contexts. */

uint32_t row_by_activity(struct view_builder *builder) {
    const struct activities *activities = &builder->run->activities;
    struct context_activity found = activities->of_context.items[builder->context];
    if (builder->request->splits_mpi && found.activity != ACTIVITY_MPI)
        return 0;
    if (builder->request->splits_mpi)
        return add_keyed(builder, found.mpi_kind, place_named(mpi_kind_names[found.mpi_kind]));
    return add_keyed(builder, found.activity,
                     place_named(activity_name(&activities->rules, found.activity)));
}

/* Programs like to make every MPI call through one function, such as hypre_MPI_Waitall or
 * mpiAllreduce, whose line says nothing. Nor does that of the stub which launches a kernel. */
static bool wraps(const char *function, const char *call) {
    if (!text_starts_with(call, "MPI_"))
        return text_starts_with(function, "__device_stub");
    const char *verb = call + strlen("MPI_");
    size_t name_length = strcspn(function, "(");
    const char *mention = strcasestr(function, "mpi");
    const char *found = mention ? strcasestr(mention, verb) : NULL;
    return found && found + strlen(verb) <= function + name_length;
}

static const struct surroundings *calling_frame(const struct view_builder *builder,
                                                uint32_t context) {
    return &builder->around[cct_parent(builder->tree, context)];
}

static bool passes_call_on(const struct view_builder *builder, const struct surroundings *frame,
                           const char *call) {
    const struct activities *activities = &builder->run->activities;
    uint32_t scope = cct_scope_id(builder->tree, frame->frame_context);
    const struct own_code *own = &builder->run->own;
    bool wants_own_code = activities->of_context.items[builder->context].is_on_gpu ||
                          builder->run->is_own_code || builder->request->is_own_code;
    if (wants_own_code && context_is_charged(own, frame->frame_context))
        return true;
    return activity_of(activities, frame->frame_context) ==
               activity_of(activities, builder->context) ||
           activities->of_scope.items[scope].is_system ||
           wraps(run_function_name(builder->run, frame->function), call);
}

/* The line of the program from which the context in hand is called. */
static struct place place_of_call(const struct view_builder *builder, const char *call) {
    const struct surroundings *caller = calling_frame(builder, builder->context);
    while (caller->function && passes_call_on(builder, caller, call))
        caller = calling_frame(builder, caller->frame_context);
    return row_place(builder->run, row_of_scope(builder->run, caller->function, caller->line));
}

static uint32_t add_call(struct view_builder *builder, const char *call) {
    struct place place = place_of_call(builder, call);
    struct names *names = &builder->view->names;
    uint32_t name = names_add(names, call);
    uint32_t site = place.function;
    if (place.line)
        site = builder_site(builder, id_map_key(names_add(names, place.file), place.line));
    place.caller = place.function ? place.name : "";
    place.name = names_get(names, name);
    place.is_inlined = false;
    return add_keyed(builder, ~id_map_key(name, site), place);
}

/* A kernel has a row of its own. One without a name, and any other operation, has a row for each
 * line that causes it. */
static uint32_t row_on_gpu(struct view_builder *builder) {
    struct place place = run_function_place(builder->run, builder_host(builder));
    const struct scope *above =
        cct_scope(builder->tree, calling_frame(builder, builder->context)->frame_context);
    if (builder->scope->kind == SCOPE_PLACEHOLDER)
        return add_call(builder, place.name);
    if (!builder->function || above->kind != SCOPE_PLACEHOLDER ||
        !strstr(cct_name(builder->tree, above->name), "kernel"))
        return builder->inherited;
    if (builder->scope->kind != SCOPE_FUNCTION)
        return add_call(builder, place.name);
    place.caller = "";
    return builder_add_place(builder, place.function, place);
}

/* Below the frame that enters an activity, a later one may say better what is done: the MPI call
 * under a binding without symbols, or the operation and the kernel under a GPU runtime's call. */
uint32_t row_by_call(struct view_builder *builder) {
    static const char unnamed[] = "MPI (no symbol)";
    const struct activities *activities = &builder->run->activities;
    unsigned activity = activity_of(activities, builder->context);
    unsigned wanted = builder->request->only_activity;
    if (activities->of_context.items[builder->context].is_on_gpu &&
        (!wanted || wanted == ACTIVITY_GPU))
        return row_on_gpu(builder);
    if (activity == ACTIVITY_COMPUTE || activity == ACTIVITY_OPENMP ||
        (wanted && activity != wanted))
        return 0;
    uint32_t so_far = builder->inherited;
    bool is_within = so_far && builder->view->rows.items[so_far].activity == activity;
    if (is_within &&
        (!builder->function || strcmp(view_place(builder->view, so_far).name, unnamed) != 0))
        return so_far;
    const char *name = run_function_name(builder->run, builder_host(builder));
    struct buffer call = {0};
    if (activities->of_scope.items[cct_scope_id(builder->tree, builder->context)]
            .is_fortran_runtime)
        buffer_add_text(&call, "Fortran I/O");
    else if (!buffer_add_call_name(&call, name))
        buffer_add_text(&call, activity == ACTIVITY_MPI ? unnamed : name);
    uint32_t row = add_call(builder, buffer_text(&call));
    array_free(&call);
    return row;
}
