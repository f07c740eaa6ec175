#include "overlay/overlay.h"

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
    overlay->contexts = 1;
    return true;
}

static uint32_t *current_places(const struct overlay *overlay) {
    return overlay->views.items[overlay->grafting.resolver.modules.view].items;
}

static void note_if_missing(struct overlay *overlay, uint32_t name) {
    const struct module *module = modules_get(&overlay->grafting.resolver.modules, name);
    if (module && module->is_missing)
        missing_modules_add(&overlay->missing, name);
}

/* Grafts the context and those above it, where that has not been done in this view. */
static bool place(struct overlay *overlay, uint32_t context, struct error *error) {
    const struct cct *tree = &overlay->dataset->tree;
    uint32_t *places = current_places(overlay);
    for (; context != CCT_ROOT && !places[context]; context = cct_parent(tree, context))
        array_push(&overlay->unplaced, context);
    while (overlay->unplaced.count) {
        context = overlay->unplaced.items[--overlay->unplaced.count];
        uint32_t parent = places[cct_parent(tree, context)];
        if (is_gpu_sample(cct_scope(tree, context)))
            parent = graft_unknown(&overlay->grafting, parent);
        if (!graft(&overlay->grafting, parent, cct_scope_id(tree, context), &places[context],
                   error))
            return false;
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

/* The new contexts came with the profile at that path. */
static bool follow_dataset(struct overlay *overlay, const char *path, struct error *error) {
    const struct dataset *dataset = overlay->dataset;
    struct resolver *resolver = &overlay->grafting.resolver;
    for (; overlay->measurements < dataset->measurements.count; overlay->measurements++) {
        const char *directory = dataset->measurements.items[overlay->measurements].directory;
        if (!resolver_add_measurement(resolver, directory, error))
            return false;
    }
    modules_choose_view(&resolver->modules, path);
    array_extend(&overlay->views, resolver->modules.views.count);
    array_extend(&overlay->views.items[resolver->modules.view], cct_size(&dataset->tree));
    for (size_t context = overlay->contexts; context < cct_size(&dataset->tree); context++)
        resolver_prefetch(resolver, cct_scope_id(&dataset->tree, (uint32_t)context));
    for (; overlay->contexts < cct_size(&dataset->tree); overlay->contexts++) {
        if (!place_unless_gpu_sample(overlay, (uint32_t)overlay->contexts, error))
            return false;
    }
    return overlay->agent.runtime == RUNTIME_NONE ||
           agent_follow_metrics(&overlay->agent, &dataset->metrics, error);
}

/* With a single view and no GPU samples, every context got its place when it came. */
static bool place_profile(struct overlay *overlay, const struct profile *profile,
                          struct error *error) {
    bool done = true;
    for (size_t i = 0; done && overlay->views.count > 1 && i < profile->values.count; i++)
        done = place_unless_gpu_sample(overlay, profile->values.items[i].context, error);
    if (overlay->views.count > 1 || overlay->has_gpu_samples) {
        for (size_t i = 0; done && i < profile->trace_links.count; i++)
            done = place(overlay, profile->trace_links.items[i].context, error);
    }
    return done;
}

bool overlay_profile(struct overlay *overlay, struct profile *profile, struct error *error) {
    if (!follow_dataset(overlay, profile_string(profile, PROFILE_PATH), error) ||
        !place_profile(overlay, profile, error))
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

bool overlay_finish(struct overlay *overlay, struct error *error) {
    if (!follow_dataset(overlay, "", error) || !resolver_finish(&overlay->grafting.resolver, error))
        return false;
    if (overlay->agent.runtime != RUNTIME_NONE)
        agent_finish(&overlay->agent);
    gpu_sharing_finish(&overlay->gpu);
    missing_modules_warn(&overlay->missing, overlay->dataset);
    return true;
}

void overlay_free(struct overlay *overlay) {
    agent_free(&overlay->agent);
    gpu_sharing_free(&overlay->gpu);
    missing_modules_free(&overlay->missing);
    grafting_free(&overlay->grafting);
    for (size_t i = 0; i < overlay->views.count; i++)
        array_free(&overlay->views.items[i]);
    array_free(&overlay->views);
    array_free(&overlay->unplaced);
}
