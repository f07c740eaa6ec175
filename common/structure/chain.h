/* What any source of structure says about an address: the scopes around it, outermost first. The
 * strings belong to that source. */
#ifndef STRUCTURE_CHAIN_H
#define STRUCTURE_CHAIN_H

#include "cct/scope.h"

struct chain_link {
    enum scope_kind kind;
    enum relation relation;
    const char *name, *file; /* may be NULL */
    uint32_t line;
    uint64_t address;
    uint32_t id; /* small, and the same whenever the source gives this link; or 0 */
};

struct chain {
    struct chain_link *items;
    size_t count, capacity;
};

/* For sources that find the innermost scope first. */
static inline void chain_reverse(struct chain *chain) {
    for (size_t low = 0, high = chain->count; low + 1 < high; low++) {
        struct chain_link outer = chain->items[--high];
        chain->items[high] = chain->items[low];
        chain->items[low] = outer;
    }
}

/* Links that point to their parents, so that many chains share their starts. Link 0 is none. A
 * zeroed store is empty. */
struct stored_link {
    struct chain_link link;
    uint32_t parent;
};

struct link_store {
    ARRAY(struct stored_link) links; /* of number 1 and up */
    struct names names;              /* their strings */
};

/* The strings must be the store's own. Returns the number of the new link. */
static inline uint32_t link_store_add(struct link_store *store, uint32_t parent,
                                      struct chain_link link) {
    array_push(&store->links, (struct stored_link){link, parent});
    return (uint32_t)store->links.count;
}

/* A copy that lasts as long as the store. NULL stays NULL. */
static inline const char *link_store_copy(struct link_store *store, const char *text) {
    return text ? names_get(&store->names, names_add(&store->names, text)) : NULL;
}

/* The same for a string that it frees. */
static inline const char *link_store_take(struct link_store *store, char *text) {
    const char *copy = link_store_copy(store, text);
    free(text);
    return copy;
}

static inline void link_store_free(struct link_store *store) {
    array_free(&store->links);
    names_free(&store->names);
}

#endif
