#include "overlay/sampled_sites.h"

#include "base/text.h"
#include "cct/placeholder.h"

struct site_collection {
    struct resolver *resolver;
    const struct cct *tree;
    uint32_t *callees;            /* by context: the scope of its first child, or 0 */
    uint32_t *last_view;          /* by context: one more than the view that it was last added to */
    uint32_t *last_view_of_scope; /* likewise, for a scope that nothing more can be told of */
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
    uint32_t view = (uint32_t)collection->resolver->modules.view + 1;
    for (; context != CCT_ROOT && collection->last_view[context] != view;
         context = cct_parent(collection->tree, context)) {
        collection->last_view[context] = view;
        uint32_t scope = cct_scope_id(collection->tree, context);
        uint32_t callee = collection->callees[context];
        if (collection->last_view_of_scope[scope] == view)
            continue;
        if (callee || cct_scope(collection->tree, context)->role != ROLE_CALL)
            collection->last_view_of_scope[scope] = view;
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

bool sampled_sites_collect(struct resolver *resolver, const struct cct *tree,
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
        modules_choose_view(&resolver->modules, profile_string(&next->rest, PROFILE_PATH));
        /* A flat profile is a histogram, whose buckets hold several bytes each. */
        collection.is_approximate =
            text_starts_with(profile_string(&next->rest, PROFILE_FORMAT), "hpcrun-flat");
        done = add_contexts(&collection, contexts, next->contexts);
        contexts = next->contexts;
        if (done && resolver->modules.views.count > 1)
            done = held_profiles_peek(held, i, &profile, error) &&
                   add_used_contexts(&collection, &profile);
    }
    modules_choose_view(&resolver->modules, "");
    done = done && add_contexts(&collection, contexts, cct_size(tree));
    profile_free(&profile);
    free(collection.callees);
    free(collection.last_view);
    free(collection.last_view_of_scope);
    return done;
}
