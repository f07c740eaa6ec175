#include "overlay/overlay.h"

bool overlay_init(struct overlay *overlay, struct dataset *dataset,
                  const struct resolver_options *options, enum runtime runtime,
                  struct error *error) {
    *overlay = (struct overlay){.dataset = dataset, .agent.runtime = runtime};
    overlay->grafting.joins_cilk_main = runtime == RUNTIME_CILK;
    overlay->grafting.resolver = resolver_create(options, &dataset->scopes, error);
    if (!overlay->grafting.resolver)
        return false;
    cct_init(&overlay->grafting.tree, &dataset->scopes);
    overlay->gpu =
        (struct gpu_sharing){&overlay->grafting, &dataset->tree, .metrics = &dataset->metrics};
    array_push(&overlay->places, CCT_ROOT);
    return true;
}

static bool ensure_place(struct overlay *overlay, uint32_t context, struct error *error) {
    const struct cct *tree = &overlay->dataset->tree;
    uint32_t *places = overlay->places.items;
    return context == CCT_ROOT || places[context] ||
           gpu_graft_unshared(&overlay->gpu, places[cct_parent(tree, context)],
                              cct_scope_id(tree, context), &places[context], error);
}

static bool follow_context(struct overlay *overlay, uint32_t context, struct error *error) {
    const struct cct *tree = &overlay->dataset->tree;
    uint32_t parent = cct_parent(tree, context);
    uint32_t scope = cct_scope_id(tree, context);
    array_push(&overlay->places, 0);
    if (!ensure_place(overlay, parent, error))
        return false;
    if (is_gpu_sample(cct_scope(tree, context))) {
        struct expansion opens_its_module;
        overlay->has_gpu_samples = true;
        if (!resolver_expand(overlay->grafting.resolver, scope, &opens_its_module, error))
            return false;
    } else if (!graft(&overlay->grafting, overlay->places.items[parent], scope,
                      &overlay->places.items[context], error)) {
        return false;
    }
    uint32_t module = cct_scope(tree, context)->module;
    if (resolver_is_missing(overlay->grafting.resolver, module))
        missing_modules_add(&overlay->missing, module);
    return true;
}

/* The new contexts came with the profile at that path. */
static bool follow_dataset(struct overlay *overlay, const char *path, struct error *error) {
    const struct dataset *dataset = overlay->dataset;
    struct resolver *resolver = overlay->grafting.resolver;
    for (; overlay->measurements < dataset->measurements.count; overlay->measurements++) {
        const char *directory = dataset->measurements.items[overlay->measurements].directory;
        if (!resolver_add_measurement(resolver, directory, error))
            return false;
    }
    resolver_note_profile(resolver, path);
    uint32_t first_new = (uint32_t)overlay->places.count;
    for (uint32_t context = first_new; context < cct_size(&dataset->tree); context++)
        resolver_prefetch(resolver, cct_scope_id(&dataset->tree, context));
    for (uint32_t context = first_new; context < cct_size(&dataset->tree); context++) {
        if (!follow_context(overlay, context, error))
            return false;
    }
    return overlay->agent.runtime == RUNTIME_NONE ||
           agent_follow_metrics(&overlay->agent, &dataset->metrics, error);
}

static bool move_with_gpu_samples(struct overlay *overlay, struct profile *profile,
                                  struct error *error) {
    for (size_t i = 0; i < profile->trace_links.count; i++) {
        if (!ensure_place(overlay, profile->trace_links.items[i].context, error))
            return false;
    }
    if (!gpu_share_samples(&overlay->gpu, profile, overlay->places.items, error))
        return false;
    profile_move_contexts(profile, overlay->places.items);
    for (size_t i = 0; i < overlay->gpu.shared.count; i++)
        array_push(&profile->values, overlay->gpu.shared.items[i]);
    return true;
}

bool overlay_profile(struct overlay *overlay, struct profile *profile, struct error *error) {
    if (!follow_dataset(overlay, profile_string(profile, PROFILE_PATH), error))
        return false;
    missing_modules_count(&overlay->missing, overlay->dataset, profile);
    if (!overlay->has_gpu_samples)
        profile_move_contexts(profile, overlay->places.items);
    else if (!move_with_gpu_samples(overlay, profile, error))
        return false;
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
    if (!follow_dataset(overlay, "", error) || !resolver_finish(overlay->grafting.resolver, error))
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
    array_free(&overlay->places);
}
