/* Folding counts a call in a path that exists already, instead of in a new one. That path always
 * ends in the same callee, and holds the same set of callees. So each callee is on the path exactly
 * while it is on the stack, and its calls, exclusive time and inclusive time stay right. With f and
 * g calling each other, main => f => g => g => f is counted in main => f => g => f. */
#include "call_path.h"

#include "settings.h"

struct path_fold {
    struct trie_entry entry;
    struct call_path *path;
};

/* The hash of a set is the sum of these, so every bit of the address must reach every bit. */
static uint64_t hash_callee(const callee *called) {
    uint64_t words[] = {(uintptr_t)called, 0, 0};
    return trie_hash(KEY_OF(words));
}

static struct call_path *find_nearest(struct call_path *path, const callee *called) {
    while (path && path->callee != called)
        path = path->parent;
    return path;
}

static bool is_over_budget(const struct call_paths *paths) {
    return paths->recursive_frames >= settings.exact_frames;
}

/* The shortest start of the path that has the same callees, and ends in the same one. */
static struct call_path *shorten(struct call_path *path) {
    struct call_path *shortest = path;
    for (struct call_path *start = path; start && start->callee_set == path->callee_set;
         start = start->parent) {
        if (start->callee == path->callee)
            shortest = start;
    }
    return shortest;
}

static struct call_path *add_path(struct call_paths *paths, struct arena *arena,
                                  const struct call_path *model) {
    if (model->depth > model->distinct_callees)
        paths->recursive_frames += model->depth;
    const void *key[] = {model->parent, model->callee};
    return trie_intern(&paths->all, arena, KEY_OF(key), model, sizeof *model);
}

/* For a callee that has recursed. `nearest` is its last frame in the caller's path, if any. */
static struct call_path *fold_or_add(struct call_paths *paths, struct arena *arena,
                                     const struct call_path *model, struct call_path *nearest) {
    bool must_fold = model->depth > settings.exact_depth || is_over_budget(paths);
    if (must_fold && nearest && nearest->distinct_callees == model->distinct_callees)
        return nearest;
    uint64_t key[] = {(uintptr_t)model->callee, model->callee_set};
    struct path_fold vacant = {.path = NULL};
    struct path_fold *fold = trie_intern(&paths->folds, arena, KEY_OF(key), &vacant, sizeof vacant);
    if (!fold)
        return NULL;
    if (must_fold && fold->path)
        return fold->path;
    struct call_path *path = add_path(paths, arena, model);
    if (!fold->path)
        fold->path = path;
    return path;
}

struct call_path *call_paths_extend(struct call_paths *paths, struct arena *arena,
                                    struct call_path *from, callee *called) {
    if (is_over_budget(paths))
        from = shorten(from);
    const void *key[] = {from, called};
    struct call_path *known = trie_find(&paths->all, KEY_OF(key));
    if (known)
        return known;
    struct call_path *nearest = find_nearest(from, called);
    struct call_path model = {.parent = from,
                              .callee = called,
                              .depth = from->depth + 1,
                              .distinct_callees = from->distinct_callees + !nearest,
                              .callee_set = from->callee_set + (nearest ? 0 : hash_callee(called))};
    uintptr_t callee_key = (uintptr_t)called;
    struct trie_entry mark = {.key = NULL};
    if (nearest &&
        !trie_intern(&paths->recursive_callees, arena, KEY_OF(callee_key), &mark, sizeof mark))
        return NULL;
    if (trie_find(&paths->recursive_callees, KEY_OF(callee_key)))
        return fold_or_add(paths, arena, &model, nearest);
    return add_path(paths, arena, &model);
}
