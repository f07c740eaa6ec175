#include "callee.h"

#include "guard.h"
#include "hpcprobe.h"

static struct trie regions, functions;

/* So that calls are not lost unseen when there is no room for a name. */
static callee nameless = {.entry.key = "<out of memory>"};

hpcprobe_region *hpcprobe_region_named(const char *name, const char *file, int line) {
    struct bytes key = bytes_of_string(name && *name ? name : "<unnamed>");
    callee *region = trie_find(&regions, key);
    if (region || local.is_muted)
        return region;
    struct guard guard;
    struct arena *arena = guard_lock_tables(&guard);
    callee model = {.file = file ? arena_copy(arena, file) : NULL, .line = line};
    region = trie_intern(&regions, arena, key, &model, sizeof model);
    guard_unlock_tables(&guard);
    return region ? region : &nameless;
}

callee *callee_of_function(void *address) {
    callee model = {.module = NULL};
    model.module = module_at(address, &model.address);
    uintptr_t key[] = {(uintptr_t)model.module, model.address};
    callee *function = trie_find(&functions, KEY_OF(key));
    if (function || !model.module)
        return function;
    struct guard guard;
    function =
        trie_intern(&functions, guard_lock_tables(&guard), KEY_OF(key), &model, sizeof model);
    guard_unlock_tables(&guard);
    return function;
}
