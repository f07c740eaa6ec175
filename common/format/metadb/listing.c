#include "format/metadb/listing.h"

#include "format/metadb/listed.h"

static uint32_t add_node(struct listing *listing, uint32_t parent, uint32_t scope, uint32_t id) {
    array_push(&listing->ids, id);
    array_push(&listing->depths, listing->depths.items[parent] + 1);
    return cct_append(&listing->tree, parent, scope);
}

void listing_init(struct listing *listing, struct scopes *scopes) {
    *listing = (struct listing){0};
    cct_init(&listing->tree, scopes);
    array_extend(&listing->ids, 1);
    array_extend(&listing->depths, 1);
    array_extend(&listing->contexts, 1);
    /* It must precede its children, which can precede the stream's own entry of that kind. */
    add_node(listing, CCT_ROOT, cct_scope_id(&listing->tree, CCT_ROOT), 0);
}

static uint32_t add_top_level(struct listing *listing, const struct cct *tree, uint32_t context) {
    const struct scope *scope = cct_scope(tree, context);
    uint32_t scope_id = cct_scope_id(tree, context);
    if (scope->kind == SCOPE_ENTRY && scope->address == ENTRY_PARTIAL) {
        if (!listing->ids.items[LISTING_UNKNOWN_ENTRY]) {
            listing->ids.items[LISTING_UNKNOWN_ENTRY] = context;
            return listing->entries[ENTRY_PARTIAL] = LISTING_UNKNOWN_ENTRY;
        }
    } else if (scope->kind == SCOPE_ENTRY && !listing->entries[scope->address]) {
        return listing->entries[scope->address] = add_node(listing, CCT_ROOT, scope_id, context);
    }
    listing->entries[ENTRY_PARTIAL] = LISTING_UNKNOWN_ENTRY;
    return add_node(listing, LISTING_UNKNOWN_ENTRY, scope_id, context);
}

void listing_follow(struct listing *listing, const struct cct *tree) {
    for (uint32_t context = (uint32_t)listing->contexts.count; context < cct_size(tree);
         context++) {
        const struct scope *scope = cct_scope(tree, context);
        struct listed_context listed = listing->contexts.items[cct_parent(tree, context)];
        if (scope->relation == RELATION_CALLED)
            listed.is_idle = scope_is_idle(scope);
        if (listed.is_idle)
            listed.node = CCT_ROOT;
        else if (metadb_lists_scope(scope) && listed.node == CCT_ROOT)
            listed.node = add_top_level(listing, tree, context);
        else if (metadb_lists_scope(scope))
            listed.node = add_node(listing, listed.node, cct_scope_id(tree, context), context);
        array_push(&listing->contexts, listed);
    }
}

void listing_finish(struct listing *listing, const struct cct *tree) {
    listing_follow(listing, tree);
    listing->id_count = (uint32_t)cct_size(tree);
    if (listing->entries[ENTRY_PARTIAL] && !listing->ids.items[LISTING_UNKNOWN_ENTRY])
        listing->ids.items[LISTING_UNKNOWN_ENTRY] = listing->id_count++;
}

void listing_free(struct listing *listing) {
    cct_free(&listing->tree);
    array_free(&listing->ids);
    array_free(&listing->depths);
    array_free(&listing->contexts);
}
