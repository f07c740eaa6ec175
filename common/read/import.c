#include "read/import.h"

static char *grouped_formula(const char *group, const char *text, struct error *error) {
    struct formula formula;
    if (!formula_parse(&formula, text, NULL, 0, error))
        return NULL;
    for (size_t i = 0; i < formula.steps.count; i++) {
        char **name = &formula.steps.items[i].name;
        if (*name)
            replace_string(name, format_string("%s.%s", group, *name));
    }
    struct buffer grouped = {0};
    formula_add_text(&grouped, &formula, NULL, NULL);
    formula_free(&formula);
    return buffer_text(&grouped);
}

bool import_metric(const char *group, struct metric metric, struct metrics *metrics, uint32_t *id,
                   struct error *error) {
    if (!group)
        return metrics_add(metrics, &metric, id, error);
    char *formula = NULL;
    if (metric_is_derived(&metric) && !(formula = grouped_formula(group, metric.formula, error)))
        return false;
    char *name = format_string("%s.%s", group, metric.name);
    metric.name = name;
    metric.formula = formula;
    metric.group = group;
    bool done = metrics_add(metrics, &metric, id, error);
    free(name);
    free(formula);
    return done;
}

static bool import_metrics(struct import *import, const struct decoded *decoded,
                           struct profile *profile, struct metrics *metrics, struct error *error) {
    if (import->metrics_clearings != decoded->metrics_clearings)
        import->metrics.count = 0;
    import->metrics_clearings = decoded->metrics_clearings;
    profile->metrics.count = 0;
    for (uint32_t own = 0; own < metrics_count(&decoded->metrics); own++) {
        const struct metric *metric = metrics_get(&decoded->metrics, own);
        if (own == import->metrics.count) {
            uint32_t id;
            if (!import_metric(import->group, *metric, metrics, &id, error))
                return false;
            array_push(&import->metrics, id);
        }
        if (!metric_is_derived(metric))
            array_push(&profile->metrics, own);
    }
    profile_move_metrics(profile, import->metrics.items);
    return true;
}

static inline uint32_t import_scope(struct import *import, const struct decoded *decoded,
                                    uint32_t context, struct dataset *dataset) {
    uint32_t own = cct_scope_id(&decoded->tree, context);
    uint32_t *scope = &import->scopes.items[own];
    if (!*scope)
        *scope = scopes_import(&dataset->scopes, &decoded->scopes, own);
    return *scope;
}

static void import_path(struct import *import, const struct decoded *decoded, uint32_t leaf,
                        struct dataset *dataset) {
    uint32_t *ids = import->contexts.items;
    size_t first = import->touched.count;
    for (uint32_t at = leaf; at != CCT_ROOT && !ids[at]; at = cct_parent(&decoded->tree, at))
        array_push(&import->touched, at);
    for (size_t i = import->touched.count; i-- > first;) {
        uint32_t context = import->touched.items[i];
        uint32_t parent = ids[cct_parent(&decoded->tree, context)];
        uint32_t scope = import_scope(import, decoded, context, dataset);
        ids[context] = import->merges ? cct_child(&dataset->tree, parent, scope)
                                      : cct_append(&dataset->tree, parent, scope);
    }
}

/* When several profiles share a file's tree, each takes only its own paths. */
static void import_own_paths(struct import *import, const struct decoded *decoded,
                             struct profile *profile, struct dataset *dataset) {
    array_extend(&import->scopes, decoded->scopes.list.count);
    array_extend(&import->contexts, cct_size(&decoded->tree));

    for (size_t i = 0; i < profile->values.count; i++)
        import_path(import, decoded, profile->values.items[i].context, dataset);
    for (size_t i = 0; i < profile->trace_links.count; i++)
        import_path(import, decoded, profile->trace_links.items[i].context, dataset);
    profile_move_contexts(profile, import->contexts.items);
    while (import->touched.count)
        import->contexts.items[import->touched.items[--import->touched.count]] = 0;
}

/* Gives the file's contexts the dataset's scopes. A dataset that has none yet needs no copy of
 * them; what the codec remembers then goes with them. */
static void import_all_scopes(struct import *import, struct decoded *decoded,
                              struct dataset *dataset) {
    if (dataset->scopes.list.count > 1) {
        array_extend(&import->scopes, decoded->scopes.list.count);
        for (uint32_t context = 1; context < cct_size(&decoded->tree); context++)
            decoded->tree.contexts.items[context].scope =
                import_scope(import, decoded, context, dataset);
        return;
    }
    decoded_free_memory(decoded);
    cct_free_index(&decoded->tree);
    import->scopes.count = 0;
    scopes_free(&dataset->scopes);
    dataset->scopes = decoded->scopes;
    scopes_init(&decoded->scopes);
}

static void import_whole_tree(struct import *import, struct decoded *decoded,
                              struct profile *profile, struct dataset *dataset) {
    import_all_scopes(import, decoded, dataset);
    if (import->merges) {
        array_reserve(&import->merged, cct_size(&decoded->tree));
        cct_merge(&dataset->tree, &decoded->tree, import->merged.items);
        profile_move_contexts(profile, import->merged.items);
    } else {
        struct cct emptied = dataset->tree;
        dataset->tree.contexts = decoded->tree.contexts;
        decoded->tree.contexts = emptied.contexts;
    }
}

bool import_profile(struct import *import, struct decoded *decoded, struct profile *profile,
                    struct dataset *dataset, struct error *error) {
    if (!import_metrics(import, decoded, profile, &dataset->metrics, error))
        return false;
    if (import->group)
        profile_set_string(profile, PROFILE_GROUP, bytes_of_string(import->group));
    dataset_offer_program(dataset, profile);
    if (!import->merges)
        cct_clear(&dataset->tree);
    if (decoded->profile_count > 1)
        import_own_paths(import, decoded, profile, dataset);
    else
        import_whole_tree(import, decoded, profile, dataset);
    return true;
}

void import_free(struct import *import) {
    array_free(&import->scopes);
    array_free(&import->metrics);
    array_free(&import->contexts);
    array_free(&import->touched);
    array_free(&import->merged);
}
