#include "overlay/overlay.h"

#include "cct/placeholder.h"

bool overlay_init(struct overlay *overlay, struct dataset *dataset,
                  const struct resolver_options *options, struct error *error) {
    *overlay = (struct overlay){.dataset = dataset};
    overlay->resolver = resolver_create(options, &dataset->scopes, error);
    if (!overlay->resolver)
        return false;
    cct_init(&overlay->tree, &dataset->scopes);
    array_push(&overlay->places, CCT_ROOT);
    return true;
}

/* Profiles before 04.00 mark entries and placeholders by procedures of the measuring library. */
static uint32_t standin_for(struct overlay *overlay, uint32_t function) {
    struct scopes *scopes = overlay->tree.scopes;
    array_extend(&overlay->standins, (size_t)function + 1);
    uint32_t *standin = &overlay->standins.items[function];
    if (!*standin && scopes_get(scopes, function)->kind == SCOPE_FUNCTION)
        *standin = scopes_add_for_procedure(
            scopes, names_get(&scopes->names, scopes_get(scopes, function)->name));
    return *standin ? *standin : (*standin = function);
}

static uint32_t graft(struct overlay *overlay, uint32_t parent, struct expansion expansion) {
    struct cct *tree = &overlay->tree;
    uint32_t first = expansion.scopes[0];
    uint32_t standin = expansion.count > 1 ? standin_for(overlay, first) : first;
    if (standin != first &&
        (parent == CCT_ROOT || scopes_get(tree->scopes, standin)->kind != SCOPE_ENTRY)) {
        first = standin;
        /* What lies inside it is kept only if it tells a line. */
        if (scopes_get(tree->scopes, expansion.scopes[expansion.count - 2])->line == 0)
            expansion.count = 1;
    }
    uint32_t context = cct_child(tree, parent, first);
    for (size_t i = 1; i < expansion.count; i++)
        context = cct_child(tree, context, expansion.scopes[i]);
    return context;
}

static bool follow_dataset(struct overlay *overlay, struct error *error) {
    const struct dataset *dataset = overlay->dataset;
    for (; overlay->measurements < dataset->measurements.count; overlay->measurements++) {
        const char *directory = dataset->measurements.items[overlay->measurements].directory;
        if (!resolver_add_measurement(overlay->resolver, directory, error))
            return false;
    }
    uint32_t first_new = (uint32_t)overlay->places.count;
    for (uint32_t context = first_new; context < cct_size(&dataset->tree); context++)
        resolver_prefetch(overlay->resolver, cct_scope_id(&dataset->tree, context));
    for (uint32_t context = first_new; context < cct_size(&dataset->tree); context++) {
        struct expansion expansion;
        if (!resolver_expand(overlay->resolver, cct_scope_id(&dataset->tree, context), &expansion,
                             error))
            return false;
        uint32_t parent = overlay->places.items[cct_parent(&dataset->tree, context)];
        array_push(&overlay->places, graft(overlay, parent, expansion));
    }
    return true;
}

bool overlay_profile(struct overlay *overlay, struct profile *profile, struct error *error) {
    if (!follow_dataset(overlay, error))
        return false;
    profile_move_contexts(profile, overlay->places.items);
    for (size_t i = 0; i < profile->values.count; i++) {
        struct value *value = &profile->values.items[i];
        if (metrics_get(&overlay->dataset->metrics, value->metric)->moves_to_function)
            value->context = cct_frame(&overlay->tree, value->context);
    }
    return true;
}

bool overlay_finish(struct overlay *overlay, struct error *error) {
    return follow_dataset(overlay, error) && resolver_finish(overlay->resolver, error);
}

void overlay_free(struct overlay *overlay) {
    resolver_free(overlay->resolver);
    cct_free(&overlay->tree);
    array_free(&overlay->places);
    array_free(&overlay->standins);
}
