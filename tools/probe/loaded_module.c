#include "loaded_module.h"

#include "guard.h"
#include "whole_file.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* The module that a name of the dynamic linker's meant when it was last checked. */
struct linker_name {
    struct trie_entry entry;
    struct loaded_module *_Atomic module;
    _Atomic uint64_t checked_in;
};

static struct trie modules, module_names;
static _Atomic uint64_t generation = 1;

void modules_recheck_names(void) {
    generation++;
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

struct code_mapping {
    const char *path; /* NULL if unknown */
    uint64_t inode;
};

/* The line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static struct code_mapping parse_mapping(const char *line, uintptr_t address) {
    char *at;
    if (strtoull(line, &at, 16) > address || strtoull(at + 1, &at, 16) <= address)
        return (struct code_mapping){.path = NULL};
    for (int field = 0; field < 3 && at; field++)
        at = strchr(at + 1, ' ');
    return (struct code_mapping){strchr(line, '/'), at ? strtoull(at, NULL, 10) : 0};
}

/* The kernel's name for the file holds after a chdir, and ends in " (deleted)" if another file has
 * taken its place. The buffers are static because a signal handler's stack may be tiny. */
static struct code_mapping find_mapped_file(uintptr_t address) {
    static char block[4096];
    static char line[PATH_MAX];
    struct code_mapping file = {.path = NULL};
    int descriptor = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return file;
    size_t length = 0;
    for (ssize_t count; !file.path && (count = read(descriptor, block, sizeof block)) > 0;) {
        for (ssize_t i = 0; !file.path && i < count; i++) {
            if (block[i] == '\n') {
                line[length] = '\0';
                length = 0;
                file = parse_mapping(line, address);
            } else if (length + 1 < sizeof line) {
                line[length++] = block[i];
            }
        }
    }
    close(descriptor);
    return file;
}

static struct code_mapping locate(const char *name, void *address) {
    if (!*name) /* the program; /proc/self/exe vanishes if the main thread ends first */
        return (struct code_mapping){.path = "/proc/thread-self/exe"};
    struct code_mapping file = find_mapped_file((uintptr_t)address);
    /* A file in memory has only the name that it was loaded by, such as /proc/self/fd/3. */
    struct stat status;
    if (!file.path ||
        (stat(file.path, &status) != 0 && stat(name, &status) == 0 && status.st_ino == file.inode))
        file.path = name;
    return file;
}

static struct loaded_module *intern_module(struct arena *arena, const char *name, void *address) {
    static char path[PATH_MAX];
    struct code_mapping file = locate(name, address);
    file_make_absolute(file.path, path);
    struct loaded_module model = {.name = name};
    stat(path, &model.identity);
    uint64_t key[] = {trie_hash(bytes_of_string(path)), file.inode, model.identity.st_ino,
                      (uint64_t)model.identity.st_mtim.tv_sec,
                      (uint64_t)model.identity.st_mtim.tv_nsec};
    struct loaded_module *module = trie_find(&modules, KEY_OF(key));
    if (module)
        return module;
    model.path = arena_copy(arena, path);
    return model.path ? trie_intern(&modules, arena, KEY_OF(key), &model, sizeof model) : NULL;
}

/* Under the tables' lock. */
static struct loaded_module *check_name(struct arena *arena, struct bytes name, void *address) {
    uint64_t now = generation;
    struct linker_name model = {.checked_in = 0};
    struct linker_name *known = trie_intern(&module_names, arena, name, &model, sizeof model);
    struct loaded_module *module = known ? intern_module(arena, known->entry.key, address) : NULL;
    if (module) {
        known->module = module;
        known->checked_in = now;
    }
    return module;
}

struct loaded_module *module_at(void *address, uintptr_t *in_file) {
    const struct link_map *map = find_link_map(address);
    struct bytes name = bytes_of_string(map ? map->l_name : "");
    *in_file = (uintptr_t)address - (map ? map->l_addr : 0);
    const struct linker_name *known = trie_find(&module_names, name);
    if (known && known->checked_in == generation)
        return known->module;
    struct guard guard;
    struct loaded_module *module = check_name(guard_lock_tables(&guard), name, address);
    guard_unlock_tables(&guard);
    return module;
}
