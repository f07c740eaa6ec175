#include "overlay/overlay.h"

#include "base/text.h"
#include "cct/cct.h"
#include "cct/placeholder.h"
#include "overlay/held_profiles.h"
#include "structure/resolver.h"

/* Tells the resolver of every scope that each set of the modules will have to expand, with what
 * the tree knows about it. */

struct site_collection {
    struct resolver *resolver;
    const struct cct *tree;
    uint32_t *callees;           /* by context: the scope of its first child, or 0 */
    uint32_t *last_set;          /* by context: one more than the set that it was last added to */
    uint32_t *last_set_of_scope; /* likewise, for a scope that nothing more can be told of */
    bool is_approximate;
    struct error *error;
};

/* Where unwinding failed, the last frames that it found may be none. */
static uint32_t *find_callees(const struct cct *tree) {
    uint32_t *callees = allocate(cct_size(tree), sizeof *callees);
    bool *is_partial = allocate(cct_size(tree), sizeof *is_partial);
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        uint32_t parent = cct_parent(tree, context);
        const struct scope *scope = cct_scope(tree, context);
        is_partial[context] =
            is_partial[parent] || (scope->kind == SCOPE_ENTRY && scope->address == ENTRY_PARTIAL);
        if (!is_partial[parent] && !callees[parent])
            callees[parent] = cct_scope_id(tree, context);
    }
    free(is_partial);
    return callees;
}

static bool add_path(struct site_collection *collection, uint32_t context) {
    uint32_t set = (uint32_t)collection->resolver->modules.set + 1;
    for (; context != CCT_ROOT && collection->last_set[context] != set;
         context = cct_parent(collection->tree, context)) {
        collection->last_set[context] = set;
        uint32_t scope = cct_scope_id(collection->tree, context);
        uint32_t callee = collection->callees[context];
        if (collection->last_set_of_scope[scope] == set)
            continue;
        if (callee || cct_scope(collection->tree, context)->role != ROLE_CALL)
            collection->last_set_of_scope[scope] = set;
        if (!resolver_add_site(collection->resolver, scope, callee, collection->is_approximate,
                               collection->error))
            return false;
    }
    return true;
}

static bool add_contexts(struct site_collection *collection, size_t first, size_t end) {
    bool done = true;
    for (size_t context = first; done && context < end; context++)
        done = add_path(collection, (uint32_t)context);
    return done;
}

static bool add_used_contexts(struct site_collection *collection, const struct profile *profile) {
    bool done = true;
    for (size_t i = 0; done && i < profile->values.count; i++)
        done = add_path(collection, profile->values.items[i].context);
    for (size_t i = 0; done && i < profile->trace_links.count; i++)
        done = add_path(collection, profile->trace_links.items[i].context);
    return done;
}

static bool sampled_sites_collect(struct resolver *resolver, const struct cct *tree,
                                  const struct held_profiles *held, struct error *error) {
    struct site_collection collection = {resolver,
                                         tree,
                                         find_callees(tree),
                                         allocate(cct_size(tree), sizeof(uint32_t)),
                                         allocate(tree->scopes->list.count, sizeof(uint32_t)),
                                         .error = error};
    struct profile profile = {0};
    size_t contexts = 1;
    bool done = true;
    for (size_t i = 0; done && i < held->list.count; i++) {
        const struct held_profile *next = &held->list.items[i];
        modules_choose_set(&resolver->modules, profile_string(&next->rest, PROFILE_PATH));
        /* A flat profile is a histogram, whose buckets hold several bytes each. */
        collection.is_approximate =
            text_starts_with(profile_string(&next->rest, PROFILE_FORMAT), "hpcrun-flat");
        done = add_contexts(&collection, contexts, next->contexts);
        contexts = next->contexts;
        if (done && resolver->modules.sets.count > 1)
            done = held_profiles_peek(held, i, &profile, error) &&
                   add_used_contexts(&collection, &profile);
    }
    modules_choose_set(&resolver->modules, "");
    done = done && add_contexts(&collection, contexts, cct_size(tree));
    profile_free(&profile);
    free(collection.callees);
    free(collection.last_set);
    free(collection.last_set_of_scope);
    return done;
}

bool overlay_init(struct overlay *overlay, struct dataset *dataset,
                  const struct resolver_options *options, enum runtime runtime,
                  struct error *error) {
    *overlay = (struct overlay){.dataset = dataset, .agent.runtime = runtime};
    overlay->grafting.joins_cilk_main = runtime == RUNTIME_CILK;
    if (!resolver_init(&overlay->grafting.resolver, options, &dataset->scopes, error))
        return false;
    cct_init(&overlay->grafting.tree, &dataset->scopes);
    overlay->gpu =
        (struct gpu_sharing){&overlay->grafting, &dataset->tree, .metrics = &dataset->metrics};
    overlay->prefetched = overlay->placed = 1;
    return true;
}

static uint32_t *current_places(const struct overlay *overlay) {
    return overlay->sets.items[overlay->grafting.resolver.modules.set].items;
}

static void note_if_missing(struct overlay *overlay, uint32_t name) {
    const struct module *module = modules_get(&overlay->grafting.resolver.modules, name);
    if (module && module->is_missing)
        missing_modules_add(&overlay->missing, name);
}

/* perf's frame is a function with an instruction in it. Where the binary knows that instruction,
 * its expansion takes the place of the whole frame; otherwise only the instruction is dropped. */
static bool plan_step(struct overlay *overlay, uint32_t context, struct placing_step *step,
                      struct error *error) {
    const struct cct *tree = &overlay->dataset->tree;
    *step = (struct placing_step){context, cct_parent(tree, context), false};
    if (!scope_is_symbolic(cct_scope(tree, context)))
        return true;
    struct expansion expansion;
    if (!resolver_expand(&overlay->grafting.resolver, cct_scope_id(tree, context), &expansion,
                         error))
        return false;
    step->is_dropped = expansion.count == 1;
    if (!step->is_dropped)
        step->above = cct_parent(tree, cct_frame(tree, context));
    return true;
}

/* Grafts the context and those above it, where that has not been done in this set. */
static bool place(struct overlay *overlay, uint32_t context, struct error *error) {
    const struct cct *tree = &overlay->dataset->tree;
    uint32_t *places = current_places(overlay);
    struct placing_step step;
    for (; context != CCT_ROOT && !places[context]; context = step.above) {
        if (!plan_step(overlay, context, &step, error))
            return false;
        array_push(&overlay->unplaced, step);
    }
    while (overlay->unplaced.count) {
        step = overlay->unplaced.items[--overlay->unplaced.count];
        context = step.context;
        uint32_t parent = places[step.above];
        if (step.is_dropped) {
            places[context] = parent;
            continue;
        }
        if (is_gpu_sample(cct_scope(tree, context)))
            parent = graft_unknown(&overlay->grafting, parent);
        if (!graft(&overlay->grafting, parent, cct_scope_id(tree, context), &places[context],
                   error))
            return false;
        if (cct_scope(tree, context)->kind != SCOPE_FUNCTION) /* which has its name already */
            note_if_missing(overlay, cct_scope(tree, context)->module);
    }
    return true;
}

/* A GPU sample gets many places, by each profile's values, and a single one only for a trace. */
static bool place_unless_gpu_sample(struct overlay *overlay, uint32_t context,
                                    struct error *error) {
    const struct cct *tree = &overlay->dataset->tree;
    if (!is_gpu_sample(cct_scope(tree, context)))
        return place(overlay, context, error);
    uint32_t module = cct_scope(tree, context)->module;
    overlay->has_gpu_samples = true;
    if (!modules_open(&overlay->grafting.resolver.modules, module, error))
        return false;
    note_if_missing(overlay, module);
    return place(overlay, cct_parent(tree, context), error);
}

static bool follow_measurements(struct overlay *overlay, struct error *error) {
    const struct dataset *dataset = overlay->dataset;
    for (; overlay->measurements < dataset->measurements.count; overlay->measurements++) {
        const char *directory = dataset->measurements.items[overlay->measurements].directory;
        if (!resolver_add_measurement(&overlay->grafting.resolver, directory, error))
            return false;
    }
    return true;
}

bool overlay_hold_profile(struct profile *profile, void *argument, struct error *error) {
    struct overlay *overlay = argument;
    const struct cct *tree = &overlay->dataset->tree;
    if (!follow_measurements(overlay, error))
        return false;
    for (; overlay->prefetched < cct_size(tree); overlay->prefetched++) {
        uint32_t context = (uint32_t)overlay->prefetched;
        overlay->has_symbolic_instructions |= scope_is_symbolic(cct_scope(tree, context));
        resolver_prefetch(&overlay->grafting.resolver, cct_scope_id(tree, context));
    }
    struct resolver *resolver = &overlay->grafting.resolver;
    array_extend(&resolver->value_counts, tree->scopes->list.count);
    for (size_t i = 0; i < profile->values.count; i++)
        resolver->value_counts.items[cct_scope_id(tree, profile->values.items[i].context)]++;
    return held_profiles_add(&overlay->held, profile, cct_size(tree), error);
}

/* The contexts up to that number came with the profile at that path. */
static bool place_new_contexts(struct overlay *overlay, const char *path, size_t contexts,
                               struct error *error) {
    struct modules *modules = &overlay->grafting.resolver.modules;
    modules_choose_set(modules, path);
    array_extend(&overlay->sets.items[modules->set], contexts);
    for (; overlay->placed < contexts; overlay->placed++) {
        uint32_t context = (uint32_t)overlay->placed;
        bool may_be_replaced = overlay->has_symbolic_instructions &&
                               cct_scope(&overlay->dataset->tree, context)->kind == SCOPE_FUNCTION;
        if (!may_be_replaced && !place_unless_gpu_sample(overlay, context, error))
            return false;
    }
    return true;
}

static bool places_lazily(const struct overlay *overlay) {
    return overlay->sets.count > 1 || overlay->has_symbolic_instructions;
}

/* Before a profile's values are loaded. Once the tree is complete, they get the room of its
 * indexes. */
static bool place_contexts_of(struct overlay *overlay, const struct held_profile *held,
                              struct error *error) {
    if (!place_new_contexts(overlay, profile_string(&held->rest, PROFILE_PATH), held->contexts,
                            error))
        return false;
    if (overlay->placed == cct_size(&overlay->dataset->tree) && !places_lazily(overlay) &&
        !overlay->has_gpu_samples && overlay->agent.runtime == RUNTIME_NONE) {
        resolver_forget_expansions(&overlay->grafting.resolver);
        cct_free_index(&overlay->grafting.tree);
        scopes_free_index(&overlay->dataset->scopes);
    }
    return true;
}

/* With a single set, no GPU samples and no frames of perf, every context got its place when it
 * came. */
static bool place_profile(struct overlay *overlay, const struct profile *profile,
                          struct error *error) {
    bool done = true;
    bool is_lazy = places_lazily(overlay);
    for (size_t i = 0; done && is_lazy && i < profile->values.count; i++)
        done = place_unless_gpu_sample(overlay, profile->values.items[i].context, error);
    if (is_lazy || overlay->has_gpu_samples) {
        for (size_t i = 0; done && i < profile->trace_links.count; i++)
            done = place(overlay, profile->trace_links.items[i].context, error);
    }
    return done;
}

static bool move_profile(struct overlay *overlay, struct profile *profile, struct error *error) {
    if (!place_profile(overlay, profile, error))
        return false;
    missing_modules_count(&overlay->missing, overlay->dataset, profile);
    if (overlay->has_gpu_samples &&
        !gpu_share_samples(&overlay->gpu, profile, current_places(overlay), error))
        return false;
    profile_move_contexts(profile, current_places(overlay));
    for (size_t i = 0; i < overlay->gpu.shared.count; i++)
        array_push(&profile->values, overlay->gpu.shared.items[i]);
    for (size_t i = 0; i < profile->values.count; i++) {
        struct value *value = &profile->values.items[i];
        if (metrics_get(&overlay->dataset->metrics, value->metric)->moves_to_function)
            value->context = cct_frame(&overlay->grafting.tree, value->context);
    }
    if (overlay->agent.runtime != RUNTIME_NONE)
        agent_split(&overlay->agent, &overlay->grafting.tree, profile);
    return true;
}

const struct metrics *overlay_metrics(const struct overlay *overlay) {
    return overlay->agent.runtime == RUNTIME_NONE ? &overlay->dataset->metrics
                                                  : &overlay->agent.metrics;
}

/* So that whoever joins the shards can tell whether they agree. */
static void note_files_of_shards(struct dataset *dataset, struct modules *modules) {
    for (size_t i = 0; i < dataset->measurements.count; i++) {
        struct measurement *measurement = &dataset->measurements.items[i];
        if (measurement->shard_count == 1)
            continue;
        replace_string(&measurement->used_files, copy_string(buffer_text(&modules->used_files)));
        replace_string(&measurement->refused_files,
                       copy_string(buffer_text(&modules->refused_files)));
    }
}

static bool survey_modules(struct overlay *overlay, struct error *error) {
    struct resolver *resolver = &overlay->grafting.resolver;
    if (!follow_measurements(overlay, error))
        return false;
    array_extend(&overlay->sets, resolver->modules.sets.count);
    if (!sampled_sites_collect(resolver, &overlay->dataset->tree, &overlay->held, error) ||
        !resolver_settle(resolver, error))
        return false;
    note_files_of_shards(overlay->dataset, &resolver->modules);
    return true;
}

static bool move_profiles(struct overlay *overlay, profile_visitor *visit, void *argument,
                          struct error *error) {
    struct profile profile = {0};
    bool done = overlay->agent.runtime == RUNTIME_NONE ||
                agent_follow_metrics(&overlay->agent, &overlay->dataset->metrics, error);
    for (size_t i = 0; done && i < overlay->held.list.count; i++)
        done = place_contexts_of(overlay, &overlay->held.list.items[i], error) &&
               held_profiles_take(&overlay->held, i, &profile, error) &&
               move_profile(overlay, &profile, error) && visit(&profile, argument, error);
    profile_free(&profile);
    return done && place_new_contexts(overlay, "", cct_size(&overlay->dataset->tree), error);
}

bool overlay_finish(struct overlay *overlay, profile_visitor *visit, void *argument,
                    struct error *error) {
    if (!survey_modules(overlay, error) || !move_profiles(overlay, visit, argument, error) ||
        !resolver_finish(&overlay->grafting.resolver, error))
        return false;
    if (overlay->agent.runtime != RUNTIME_NONE)
        agent_finish(&overlay->agent);
    gpu_sharing_finish(&overlay->gpu);
    missing_modules_warn(&overlay->missing, overlay->dataset);
    return true;
}

void overlay_free(struct overlay *overlay) {
    held_profiles_free(&overlay->held);
    agent_free(&overlay->agent);
    gpu_sharing_free(&overlay->gpu);
    missing_modules_free(&overlay->missing);
    grafting_free(&overlay->grafting);
    for (size_t i = 0; i < overlay->sets.count; i++)
        array_free(&overlay->sets.items[i]);
    array_free(&overlay->sets);
    array_free(&overlay->unplaced);
}
