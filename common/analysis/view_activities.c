/* The views whose rows follow from the activities of contexts. */
#include "analysis/view_builder.h"

#include "base/text.h"

uint32_t row_by_activity(struct view_builder *builder) {
    const struct activities *activities = &builder->run->activities;
    struct context_activity found = activities->of_context.items[builder->context];
    if (builder->request->splits_mpi && found.activity != ACTIVITY_MPI)
        return 0;
    if (builder->request->splits_mpi)
        return builder_add_row(builder, found.mpi_kind,
                               place_named(mpi_kind_names[found.mpi_kind]));
    return builder_add_row(builder, found.activity,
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
    return activity_of(activities, frame->frame_context) ==
               activity_of(activities, builder->context) ||
           activities->of_scope.items[scope].is_system ||
           wraps(builder->run->functions.items[frame->function].name, call);
}

/* The line of the program from which the context in hand is called. */
static struct place place_of_call(const struct view_builder *builder, const char *call) {
    const struct surroundings *caller = calling_frame(builder, builder->context);
    while (caller->function && passes_call_on(builder, caller, call))
        caller = calling_frame(builder, caller->frame_context);
    return builder_place_at(builder, builder->run->functions.items[caller->function],
                            scopes_get(builder->tree->scopes, caller->line));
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
    return builder_add_row(builder, id_map_key(name, site), place);
}

static bool is_kernel(const struct view_builder *builder) {
    uint32_t caller = calling_frame(builder, builder->context)->frame_context;
    const struct scope *scope = cct_scope(builder->tree, caller);
    return scope->kind == SCOPE_PLACEHOLDER &&
           strstr(cct_name(builder->tree, scope->name), "kernel");
}

/* Below the frame that enters an activity, a later one may say better what is done: the MPI call
 * under a binding without symbols, or the operation and the kernel under a GPU runtime's call. */
uint32_t row_by_call(struct view_builder *builder) {
    static const char unnamed[] = "MPI (no symbol)";
    const struct activities *activities = &builder->run->activities;
    unsigned activity = activity_of(activities, builder->context);
    unsigned wanted = builder->request->only_activity;
    if (activity == ACTIVITY_COMPUTE || activity == ACTIVITY_OPENMP ||
        (wanted && activity != wanted))
        return 0;
    const struct place *so_far = &builder->view->rows.items[builder->inherited];
    bool is_within = builder->inherited && so_far->activity == activity;
    if (is_within && !builder->function)
        return builder->inherited;
    if (activity == ACTIVITY_GPU && is_kernel(builder)) {
        struct place kernel = builder_host_place(builder);
        kernel.caller = "";
        return builder_add_row(builder, kernel.function, kernel);
    }
    bool is_operation = activity == ACTIVITY_GPU && builder->scope->kind == SCOPE_PLACEHOLDER;
    if (is_within && !is_operation && strcmp(so_far->name, unnamed) != 0)
        return builder->inherited;
    const char *name = builder_host_place(builder).name;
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
