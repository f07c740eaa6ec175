#include "format/perf/data/code_map.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"
#include "structure/elf/thread_roots.h"

enum {
    MISC_MMAP_DATA = 1 << 13,
    MISC_MMAP_BUILD_ID = 1 << 14,
};

static struct perf_module *add_module(struct perf_code_map *map, enum perf_module_kind kind,
                                      const char *path) {
    struct perf_module *module = allocate(1, sizeof *module);
    *module = (struct perf_module){kind, .path = copy_string(path)};
    module->signs = kind == PERF_MODULE_FILE ? (uint8_t)perf_signs_of_file(path) : 0;
    if (text_starts_with(path_base(path), "libmpi"))
        module->signs |= PERF_SIGN_MPI;
    array_push(&map->modules, module);
    return module;
}

static struct perf_space *add_space(struct perf_code_map *map, uint32_t pid) {
    struct perf_space *space = allocate(1, sizeof *space);
    *space = (struct perf_space){.pid = pid, .version = ++map->last_version};
    array_push(&map->spaces, space);
    return space;
}

void perf_code_map_init(struct perf_code_map *map, const struct perf_header *header,
                        const struct path_rules *rules) {
    *map = (struct perf_code_map){header, rules,
                                  .recent = allocate(PERF_RECENT_PLACES, sizeof *map->recent)};
    struct perf_module *unknown = add_module(map, PERF_MODULE_UNKNOWN, "");
    array_push(&map->places, (struct perf_place){.module = unknown});
    map->kernel = add_space(map, 0);
    map->kernel->generated = add_module(map, PERF_MODULE_KERNEL, PERF_KERNEL_MODULE);
}

struct perf_space *perf_space_of(struct perf_code_map *map, uint32_t pid) {
    uint32_t *position = id_map_place(&map->space_numbers, pid);
    if (!*position) {
        *position = (uint32_t)map->spaces.count;
        add_space(map, pid);
    }
    return map->spaces.items[*position];
}

void perf_code_map_exec(struct perf_code_map *map, uint32_t pid) {
    struct perf_space *space = perf_space_of(map, pid);
    space->mappings.count = 0;
    space->version = ++map->last_version;
}

void perf_code_map_fork(struct perf_code_map *map, uint32_t parent, uint32_t child) {
    const struct perf_space *from = perf_space_of(map, parent);
    struct perf_space *to = perf_space_of(map, child);
    perf_code_map_exec(map, child);
    for (size_t i = 0; i < from->mappings.count; i++)
        array_push(&to->mappings, from->mappings.items[i]);
}

/* The position of the first mapping that ends after the address. */
static size_t first_ending_after(const struct perf_space *space, uint64_t address) {
    size_t low = 0;
    for (size_t high = space->mappings.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (space->mappings.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The kernel reports no unmapping, so a new mapping hides what lay there. */
static void add_mapping(struct perf_code_map *map, struct perf_space *space,
                        struct perf_mapping mapping) {
    size_t first = first_ending_after(space, mapping.start);
    size_t end = first;
    size_t old_count = space->mappings.count;
    array_reserve(&space->mappings, old_count + 2);
    struct perf_mapping *all = space->mappings.items;
    while (end < old_count && all[end].start < mapping.end)
        end++;
    struct perf_mapping pieces[3];
    size_t count = 0;
    if (first < end && all[first].start < mapping.start) {
        pieces[count] = all[first];
        pieces[count++].end = mapping.start;
    }
    pieces[count++] = mapping;
    if (first < end && all[end - 1].end > mapping.end) {
        pieces[count] = all[end - 1];
        pieces[count].offset += mapping.end - pieces[count].start;
        pieces[count++].start = mapping.end;
    }
    memmove(all + first + count, all + end, (old_count - end) * sizeof *all);
    memcpy(all + first, pieces, count * sizeof *all);
    space->mappings.count = old_count - (end - first) + count;
    space->version = ++map->last_version;
}

static bool is_anonymous(const char *path) {
    static const char *const starts[] = {
        "//anon", "/anon_hugepage", "/dev/zero", "/memfd:", "/SYSV", "[heap]", "[stack", "[anon"};
    for (size_t i = 0; i < LENGTH(starts); i++) {
        if (text_starts_with(path, starts[i]))
            return true;
    }
    return path[0] == '\0';
}

static struct perf_module *find_module(struct perf_code_map *map, const char *path,
                                       struct perf_file_identity identity) {
    uint64_t key = hash_bytes(bytes_of_string(path), identity.inode ^ identity.generation << 32);
    key = hash_bytes((struct bytes){identity.build_id.bytes, MOST_BUILD_ID_BYTES}, key);
    uint32_t *position = id_map_place(&map->module_numbers, key);
    if (!*position) {
        *position = (uint32_t)map->modules.count;
        bool is_vdso = strcmp(path, "[vdso]") == 0;
        add_module(map, is_vdso ? PERF_MODULE_VDSO : PERF_MODULE_FILE, path)->identity = identity;
    }
    return map->modules.items[*position];
}

/* The kernel's own record has the name of a symbol after that of the module, and the address of
 * that symbol as its offset. */
static void add_kernel_mapping(struct perf_code_map *map, const char *path,
                               struct perf_mapping mapping, struct build_id id) {
    if (text_starts_with(path, PERF_KERNEL_MODULE)) {
        replace_string(&map->kernel_anchor, copy_string(path + strlen(PERF_KERNEL_MODULE)));
        map->kernel_anchor_address = mapping.offset;
        map->kernel->generated->identity.build_id = id;
    } else if (strstr(path, ".ko") && mapping.start < mapping.end) {
        const char *base = path_base(path);
        char *name = format_string("[%.*s]", (int)strcspn(base, "."), base);
        mapping.module = add_module(map, PERF_MODULE_KERNEL, name);
        add_mapping(map, map->kernel, mapping);
        free(name);
    }
}

static struct perf_file_identity take_identity(struct perf_record *record) {
    struct perf_file_identity identity = {0};
    if (record->misc & MISC_MMAP_BUILD_ID) {
        uint8_t size = cursor_u8(&record->body.bytes);
        cursor_take(&record->body.bytes, 3, 1);
        struct bytes id = cursor_take(&record->body.bytes, MOST_BUILD_ID_BYTES, 1);
        identity.build_id = build_id_of_bytes((struct bytes){id.data, MIN(size, id.size)});
    } else {
        perf_u64(&record->body); /* the device, whose number differs from host to host */
        identity.inode = perf_u64(&record->body);
        identity.generation = perf_u64(&record->body);
    }
    return identity;
}

void perf_code_map_add(struct perf_code_map *map, struct perf_record record) {
    struct perf_fields *body = &record.body;
    uint32_t pid = perf_u32(body);
    perf_u32(body);
    struct perf_mapping mapping = {.start = perf_u64(body)};
    mapping.end = mapping.start + perf_u64(body);
    mapping.offset = perf_u64(body);
    struct perf_file_identity identity = {0};
    if (record.type == PERF_MMAP2) {
        identity = take_identity(&record);
        perf_u64(body); /* protection and flags */
    }
    struct bytes name = perf_text(body, UINT64_MAX);
    take_suffix(&name, " (deleted)");
    char *path = text_copy(name);
    unsigned cpumode = record.misc & PERF_CPUMODE_MASK;
    if (cpumode == PERF_CPUMODE_KERNEL) {
        add_kernel_mapping(map, path, mapping, identity.build_id);
    } else if (cpumode <= PERF_CPUMODE_USER && !(record.misc & MISC_MMAP_DATA) &&
               mapping.start < mapping.end) {
        mapping.module = is_anonymous(path) ? NULL : find_module(map, path, identity);
        add_mapping(map, perf_space_of(map, pid), mapping);
    }
    free(path);
}

static struct perf_module *generated_code_of(struct perf_code_map *map, struct perf_space *space) {
    if (!space->generated) {
        space->generated = add_module(map, PERF_MODULE_JIT, "[JIT]");
        space->generated->pid = space->pid;
    }
    return space->generated;
}

/* An executable mapping can take in data that lies beside the code. */
static bool find_in_module(struct perf_code_map *map, const struct perf_mapping *mapping,
                           struct perf_place *place) {
    struct perf_module *module = place->module;
    if (module->kind != PERF_MODULE_FILE && module->kind != PERF_MODULE_VDSO)
        return true;
    if (!module->is_sought)
        perf_module_open(map, module);
    /* Some kernels report an offset for the vdso, which is mapped whole. */
    uint64_t offset = module->kind == PERF_MODULE_FILE ? mapping->offset : 0;
    offset += place->address - mapping->start;
    place->address = module->file.elf ? elf_file_address_of_offset(&module->file, offset) : 0;
    return place->address != UINT64_MAX;
}

uint32_t perf_place_look_up(struct perf_code_map *map, struct perf_space *space, uint64_t address) {
    size_t position = first_ending_after(space, address);
    const struct perf_mapping *mapping =
        position < space->mappings.count && space->mappings.items[position].start <= address
            ? &space->mappings.items[position]
            : NULL;
    if (!mapping && space != map->kernel)
        return 0;
    struct perf_place place = {address, .module = mapping ? mapping->module : NULL};
    if (!place.module)
        place.module = generated_code_of(map, space);
    else if (!find_in_module(map, mapping, &place))
        return 0;
    place.signs = place.module->signs;
    uint64_t key = place.address + (uintptr_t)place.module * UINT64_C(0x9e3779b97f4a7c15);
    bool is_new;
    uint32_t number = id_map_number(&map->place_numbers, key, &is_new);
    if (is_new)
        array_push(&map->places, place);
    return number;
}

bool perf_place_is_root(struct perf_place *place) {
    struct perf_module *module = place->module;
    if (place->is_judged || !module->file.elf)
        return place->is_root;
    if (!module->has_roots)
        thread_roots_find(&module->file, &module->roots);
    module->has_roots = place->is_judged = true;
    return place->is_root = ranges_find(&module->roots, place->address) != NULL;
}

void perf_code_map_free(struct perf_code_map *map) {
    for (size_t i = 0; i < map->modules.count; i++) {
        struct perf_module *module = map->modules.items[i];
        frame_tables_close(&module->tables);
        elf_file_close(&module->file);
        array_free(&module->roots);
        free(module->refusal);
        free(module->path);
        free(module);
    }
    for (size_t i = 0; i < map->spaces.count; i++) {
        array_free(&map->spaces.items[i]->mappings);
        free(map->spaces.items[i]);
    }
    array_free(&map->modules);
    array_free(&map->spaces);
    array_free(&map->places);
    id_map_free(&map->module_numbers);
    id_map_free(&map->space_numbers);
    id_map_free(&map->place_numbers);
    unwinder_free(&map->unwinder);
    free(map->recent);
    free(map->kernel_anchor);
}
