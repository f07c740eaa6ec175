/* The views whose rows follow from the activities of contexts. */
#include "analysis/view_builder.h"

uint32_t row_by_activity(struct view_builder *builder) {
    const struct activities *activities = &builder->run->activities;
    struct context_activity found = activities->of_context.items[builder->context];
    if (!builder->visit->has_own_cost)
        return 0;
    if (found.activity == ACTIVITY_MPI && builder->request->splits_mpi)
        return builder_add_row(builder, MOST_ACTIVITIES + found.mpi_kind,
                               place_named(mpi_kind_names[found.mpi_kind]));
    return builder_add_row(builder, found.activity,
                           place_named(activity_name(&activities->rules, found.activity)));
}

/* Programs like to make every call through one function, such as hypre_MPI_Waitall or
 * mpiAllreduce, whose line says nothing. */
static bool wraps(const char *function, const char *call) {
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
    return activity_of(activities, frame->frame_context) == ACTIVITY_MPI ||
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
        site = builder_site(builder, key_of_pair(names_add(names, place.file), place.line));
    place.name = names_get(names, name);
    place.is_inlined = false;
    return builder_add_row(builder, key_of_pair(name, site), place);
}

/* A binding without symbols may lie above the first frame that says which call it is. Until that
 * comes, cost goes to a row that says so. */
uint32_t row_by_mpi_call(struct view_builder *builder) {
    static const char unnamed[] = "MPI (no symbol)";
    if (activity_of(&builder->run->activities, builder->context) != ACTIVITY_MPI)
        return 0;
    const char *so_far = builder->view->rows.items[builder->inherited].name;
    if (builder->inherited && (!builder->function || strcmp(so_far, unnamed) != 0))
        return builder->inherited;
    struct buffer call = {0};
    if (!buffer_add_mpi_call(&call, builder_host_place(builder).name))
        buffer_add_text(&call, unnamed);
    uint32_t row = add_call(builder, buffer_text(&call));
    array_free(&call);
    return row;
}
