/* The calling context tree. A context is (parent, scope) and is known by a dense id; the root is 0,
 * and a parent's id is below its children's. So a loop up the ids visits parents first, and nothing
 * needs recursion. The tree borrows its scopes, and several trees may share them. */
#ifndef CCT_CCT_H
#define CCT_CCT_H

#include "cct/scope.h"

enum {
    CCT_ROOT = 0
};

struct context {
    uint32_t parent, scope;
};

struct cct {
    ARRAY(struct context) contexts;
    struct scopes *scopes;
    size_t clearings; /* so that a watcher can tell that the numbering started afresh */

    /* Built only when cct_child() needs them. Most contexts are the first child of their parent or
     * the first to have their scope, so most need no hash. */
    ARRAY(uint32_t) first_children; /* by context */
    ARRAY(uint32_t) first_uses;     /* by scope; not cleared, so an entry may be out of date */
    struct hash_index others;
    ARRAY(uint32_t) guesses; /* of cct_merge(), by the hash of a path; any may be out of date */
};

void cct_init(struct cct *tree, struct scopes *scopes);
void cct_clear(struct cct *tree); /* down to the root */
void cct_free(struct cct *tree);

/* Finds or adds a context. */
uint32_t cct_child(struct cct *tree, uint32_t parent, uint32_t scope);

/* Finds or adds each context of `other`, whose scopes must be those of this tree, and gives its id
 * in `ids`. That uses up `other`, which must be cleared before it is used again. */
void cct_merge(struct cct *tree, struct cct *other, uint32_t *ids);

/* Frees what cct_child() needs, which it builds again if it is called. */
void cct_free_index(struct cct *tree);

/* Adds a context without looking for an equal one. */
static inline uint32_t cct_append(struct cct *tree, uint32_t parent, uint32_t scope) {
    array_push(&tree->contexts, (struct context){parent, scope});
    return (uint32_t)tree->contexts.count - 1;
}

/* With the root. */
static inline size_t cct_size(const struct cct *tree) {
    return tree->contexts.count;
}

static inline uint32_t cct_parent(const struct cct *tree, uint32_t context) {
    return tree->contexts.items[context].parent;
}

static inline uint32_t cct_scope_id(const struct cct *tree, uint32_t context) {
    return tree->contexts.items[context].scope;
}

static inline const struct scope *cct_scope(const struct cct *tree, uint32_t context) {
    return scopes_get(tree->scopes, cct_scope_id(tree, context));
}

static inline const char *cct_name(const struct cct *tree, uint32_t name) {
    return names_get(&tree->scopes->names, name);
}

/* The nearest context at or above this one that was called: its physical frame. */
uint32_t cct_frame(const struct cct *tree, uint32_t context);

/* Whether a context from `first` on is a sampled instruction within a line or function. */
bool cct_has_samples_in_lines(const struct cct *tree, uint32_t first);

/* Given each context's own cost, gives that of its whole subtree. The caller frees the list. */
double *cct_inclusive(const struct cct *tree, const double *own);

/* A context in a walk from the top, which takes children in order of id. */
struct walk_step {
    uint32_t context;
    uint32_t end; /* the position after its last descendant */
};

/* The contexts in preorder; the root's `end` is their number. With `is_wanted`, indexed by context,
 * only those and what lies above them. The caller frees the steps. */
struct walk_step *cct_preorder(const struct cct *tree, const bool *is_wanted);

/* Children in order of id; 0 ends a list. A snapshot of the tree. */
struct cct_children {
    uint32_t *first, *next;
};

struct cct_children cct_children_list(const struct cct *tree);
void cct_children_free(struct cct_children *children);

#endif
