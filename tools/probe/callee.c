#include "callee.h"

#include "whole_file.h"
#include "guard.h"
#include "hpcprobe.h"

#include <dlfcn.h>
#include <link.h>

static struct trie regions, modules, functions;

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

static const struct link_map *find_link_map(void *address) {
#ifdef DLFO_EH_SEGMENT_TYPE /* from glibc 2.35: takes no lock, and searches no symbols */
    struct dl_find_object found;
    return _dl_find_object(address, &found) == 0 ? found.dlfo_link_map : NULL;
#else
    Dl_info info;
    void *map;
    return dladdr1(address, &info, &map, RTLD_DL_LINKMAP) ? map : NULL;
#endif
}

static struct loaded_module *intern_module(struct arena *arena, const char *name) {
    static char path[PATH_MAX]; /* under the lock; a handler's stack may be tiny */
    struct loaded_module *module = trie_find(&modules, bytes_of_string(name));
    if (module)
        return module;
    /* The program has no name, and /proc/self/exe vanishes if the main thread ends first. */
    file_make_absolute(*name ? name : "/proc/thread-self/exe", path);
    struct loaded_module model = {.path = arena_copy(arena, path)};
    stat(path, &model.identity);
    return model.path ? trie_intern(&modules, arena, bytes_of_string(name), &model, sizeof model)
                      : NULL;
}

static callee *intern_function(struct arena *arena, const char *module_name, uintptr_t address) {
    callee model = {.module = intern_module(arena, module_name), .address = address};
    uintptr_t key[] = {(uintptr_t)model.module, address};
    return model.module ? trie_intern(&functions, arena, KEY_OF(key), &model, sizeof model) : NULL;
}

callee *callee_of_function(void *address) {
    const struct link_map *map = find_link_map(address);
    const char *module_name = map ? map->l_name : "";
    uintptr_t in_file = (uintptr_t)address - (map ? map->l_addr : 0);
    uintptr_t key[] = {(uintptr_t)trie_find(&modules, bytes_of_string(module_name)), in_file};
    callee *function = trie_find(&functions, KEY_OF(key));
    if (function)
        return function;
    struct guard guard;
    function = intern_function(guard_lock_tables(&guard), module_name, in_file);
    guard_unlock_tables(&guard);
    return function;
}
