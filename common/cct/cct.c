#include "cct/cct.h"

void cct_init(struct cct *tree, struct scopes *scopes) {
    *tree = (struct cct){.scopes = scopes};
    cct_append(tree, CCT_ROOT, 0);
}

void cct_clear(struct cct *tree) {
    tree->contexts.count = 1;
    tree->first_children.count = 0;
    tree->clearings++;
    hash_index_clear(&tree->others);
}

void cct_free(struct cct *tree) {
    array_free(&tree->contexts);
    cct_free_index(tree);
}

void cct_free_index(struct cct *tree) {
    array_free(&tree->first_children);
    array_free(&tree->first_uses);
    array_free(&tree->guesses);
    hash_index_free(&tree->others);
}

/* Returns the context that equals `wanted`; if there is none, that is from now on `id`. */
static inline uint32_t intern(struct cct *tree, struct context wanted, uint32_t id) {
    uint32_t *first = &tree->first_children.items[wanted.parent];
    if (!*first)
        return *first = id;
    if (cct_scope_id(tree, *first) == wanted.scope)
        return *first;
    if (wanted.scope >= tree->first_uses.count)
        array_extend(&tree->first_uses, (size_t)wanted.scope + 1024);
    uint32_t *use = &tree->first_uses.items[wanted.scope];
    if (*use == CCT_ROOT || *use >= id || cct_scope_id(tree, *use) != wanted.scope)
        return *use = id;
    if (cct_parent(tree, *use) == wanted.parent)
        return *use;
    uint32_t hash = hash_pair(wanted.parent, wanted.scope);
    struct hash_slot *slot = hash_index_first(&tree->others, hash);
    for (; slot->id; slot = hash_index_next(&tree->others, slot)) {
        const struct context *known = &tree->contexts.items[slot->id];
        if (slot->hash == hash && known->parent == wanted.parent && known->scope == wanted.scope)
            return slot->id;
    }
    hash_index_fill(&tree->others, slot, hash, id);
    return id;
}

static void index_new_contexts(struct cct *tree) {
    uint32_t context = (uint32_t)MAX(tree->first_children.count, 1);
    array_extend(&tree->first_children, cct_size(tree));
    for (; context < cct_size(tree); context++)
        intern(tree, tree->contexts.items[context], context);
}

uint32_t cct_child(struct cct *tree, uint32_t parent, uint32_t scope) {
    if (tree->first_children.count < cct_size(tree))
        index_new_contexts(tree);
    uint32_t id = intern(tree, (struct context){parent, scope}, (uint32_t)cct_size(tree));
    if (id == cct_size(tree)) {
        cct_append(tree, parent, scope);
        array_push(&tree->first_children, 0);
    }
    return id;
}

/* cct_child() must wait for the parent's id, and takes branches that cannot be predicted. The hash
 * of a whole path needs no id, so the guesses that it gives are fetched side by side. Each hash
 * takes the place of its context's scope. */
void cct_merge(struct cct *tree, struct cct *other, uint32_t *ids) {
    enum {
        GUESSES_PER_CONTEXT = 8,
        MOST_GUESSES = 1 << 16,
    };
    size_t guess_count = MAX(tree->guesses.count, 1);
    while (guess_count < MIN(GUESSES_PER_CONTEXT * cct_size(tree), MOST_GUESSES))
        guess_count *= 2;
    array_extend(&tree->guesses, guess_count);
    uint32_t *guesses = tree->guesses.items;
    struct context *contexts = other->contexts.items;
    ids[CCT_ROOT] = CCT_ROOT;
    for (size_t i = 1, count = cct_size(other); i < count; i++) {
        struct context own = contexts[i];
        uint32_t path = contexts[i].scope =
            (contexts[own.parent].scope * 0x9e3779b1U) + own.scope * 0x85ebca6bU;
        uint32_t *guess = &guesses[(uint64_t)path * guess_count >> 32];
        uint32_t parent = ids[own.parent];
        if (*guess >= cct_size(tree) || cct_parent(tree, *guess) != parent ||
            cct_scope_id(tree, *guess) != own.scope)
            *guess = cct_child(tree, parent, own.scope);
        ids[i] = *guess;
    }
}

uint32_t cct_frame(const struct cct *tree, uint32_t context) {
    while (cct_scope(tree, context)->relation != RELATION_CALLED)
        context = cct_parent(tree, context);
    return context;
}

bool cct_has_samples_in_lines(const struct cct *tree, uint32_t first) {
    for (uint32_t context = first; context < cct_size(tree); context++) {
        const struct scope *scope = cct_scope(tree, context);
        if (scope_is_enclosed_instruction(scope) && scope->role != ROLE_CALL)
            return true;
    }
    return false;
}

double *cct_inclusive(const struct cct *tree, const double *own) {
    double *inclusive = reallocate(NULL, cct_size(tree), sizeof *inclusive);
    memcpy(inclusive, own, cct_size(tree) * sizeof *inclusive);
    for (uint32_t context = (uint32_t)cct_size(tree) - 1; context != CCT_ROOT; context--)
        inclusive[cct_parent(tree, context)] += inclusive[context];
    return inclusive;
}

/* The sizes of the subtrees, summed from the leaves, give every context its position. */
struct walk_step *cct_preorder(const struct cct *tree, const bool *is_wanted) {
    uint32_t *sizes = allocate(cct_size(tree), sizeof *sizes);
    for (uint32_t context = (uint32_t)cct_size(tree) - 1; context != CCT_ROOT; context--) {
        if (sizes[context] || !is_wanted || is_wanted[context]) {
            sizes[context]++;
            sizes[cct_parent(tree, context)] += sizes[context];
        }
    }
    struct walk_step *steps = allocate((size_t)sizes[CCT_ROOT] + 1, sizeof *steps);
    steps[0] = (struct walk_step){CCT_ROOT, sizes[CCT_ROOT] + 1};
    uint32_t *next = sizes; /* once a context is placed: where its next child goes */
    next[CCT_ROOT] = 1;
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        if (!sizes[context])
            continue;
        uint32_t parent = cct_parent(tree, context);
        uint32_t position = next[parent];
        next[parent] += sizes[context];
        steps[position] = (struct walk_step){context, next[parent]};
        next[context] = position + 1;
    }
    free(sizes);
    return steps;
}

struct cct_children cct_children_list(const struct cct *tree) {
    struct cct_children children = {allocate(cct_size(tree), sizeof(uint32_t)),
                                    allocate(cct_size(tree), sizeof(uint32_t))};
    for (uint32_t context = (uint32_t)cct_size(tree) - 1; context != CCT_ROOT; context--) {
        uint32_t *first = &children.first[cct_parent(tree, context)];
        children.next[context] = *first;
        *first = context;
    }
    return children;
}

void cct_children_free(struct cct_children *children) {
    free(children->first);
    free(children->next);
}
