/* The scopes of a recording's frames. One in a binary is an instruction, which hpc-overlay names.
 * The kernel, the vdso and generated code get their names here, since those do not last. */
#include "base/file.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/text.h"
#include "format/perf/data/call_paths.h"
#include "structure/elf/symbols.h"

#include <pthread.h>

/* A module, as far as its frames need it. */
struct module_names {
    bool is_ready;
    uint32_t module;   /* id of its name in scopes */
    uint32_t nameless; /* the scope of code without a name */
    struct symbols own;
    const struct symbols *symbols; /* NULL if there are none */
    uint64_t shift;                /* from a measured address to that of the symbols */
};

struct frame_naming {
    struct perf_code_map *map;
    struct decoded *decoded;
    struct id_map positions; /* from a module to one more than its position in `modules` */
    struct module_names *modules;
    bool is_same_boot; /* so that the kernel's modules lie where they lay */
};

/* All recordings that a process reads share these. */
static struct symbols running_kernel;

static bool read_kernel_symbols(const char *path, struct symbols *symbols) {
    struct buffer text = {0};
    struct error ignored;
    bool done = file_read(path, &text, &ignored) &&
                symbols_read_kernel(symbols, buffer_bytes(&text), &ignored);
    array_free(&text);
    if (!done)
        symbols_free(symbols);
    return done;
}

static void read_running_kernel(void) {
    read_kernel_symbols("/proc/kallsyms", &running_kernel);
}

void perf_load_kernel_symbols(void) {
    static pthread_once_t is_loaded = PTHREAD_ONCE_INIT;
    pthread_once(&is_loaded, read_running_kernel);
}

/* Each boot puts the kernel at another address. */
static bool find_shift(const struct perf_code_map *map, const struct symbols *symbols,
                       uint64_t *shift) {
    for (size_t i = 0; map->kernel_anchor_address && i < symbols->names.count; i++) {
        if (strcmp(symbols->names.items[i], map->kernel_anchor) == 0) {
            *shift = symbols->entries.items[i] - map->kernel_anchor_address;
            return true;
        }
    }
    return false;
}

/* Without a build id, only the same release at the same address is taken for the same kernel. */
static void find_kernel_symbols(struct frame_naming *naming, struct module_names *names) {
    const struct perf_code_map *map = naming->map;
    struct build_id id = perf_recorded_build_id(map, map->kernel->generated);
    if (perf_ran_on_this_kernel(map)) {
        perf_load_kernel_symbols();
        if (find_shift(map, &running_kernel, &names->shift) && (id.size || names->shift == 0))
            names->symbols = &running_kernel;
    }
    char *cached =
        names->symbols || map->rules->is_foreign ? NULL : build_id_cached_path(&id, "kallsyms");
    if (cached && read_kernel_symbols(cached, &names->own) &&
        find_shift(map, &names->own, &names->shift))
        names->symbols = &names->own;
    free(cached);
    naming->is_same_boot = names->symbols && names->shift == 0;
    if (!names->symbols && !map->rules->is_foreign)
        decoded_warn(naming->decoded, "the symbols of the kernel that was measured are not to be "
                                      "had here, so its code has no names");
}

/* START SIZE NAME on each line. Code that was generated later hides what lay in its place. */
static void read_jit_map(const struct path_rules *rules, uint32_t pid, struct symbols *symbols) {
    char *name = format_string("/tmp/perf-%u.map", pid);
    char *path = path_locate(rules, name);
    struct error ignored;
    struct buffer *text = &symbols->kernel_text;
    if (path && file_read(path, text, &ignored)) {
        char *start = buffer_text(text);
        struct lines lines = lines_over(buffer_bytes(text));
        for (struct bytes line; lines_next(&lines, &line);) {
            uint64_t address;
            uint64_t size;
            if (!parse_unsigned(take_word(&line), 16, &address) ||
                !parse_unsigned(take_word(&line), 16, &size) || address + size <= address)
                continue;
            line = bytes_trim(line);
            start[line.data + line.size - text->items] = '\0';
            symbols_add(symbols, address, address + size, (const char *)line.data);
        }
        ranges_flatten(&symbols->ranges);
    }
    free(path);
    free(name);
}

static uint32_t function_scope(struct scopes *scopes, struct bytes name, uint32_t module) {
    return scopes_add(scopes, (struct scope){.kind = SCOPE_FUNCTION,
                                             .name = names_add_bytes(&scopes->names, name),
                                             .module = module});
}

/* Code without a name is named after its module, as "[libm.so.6]". */
static uint32_t nameless_scope(struct scopes *scopes, const struct perf_module *module) {
    const char *path = module->path;
    char *name = path[0] == '[' ? copy_string(path)
                                : format_string("[%s]", path[0] ? path_base(path) : "unknown");
    uint32_t scope = function_scope(scopes, bytes_of_string(name), names_add(&scopes->names, path));
    free(name);
    return scope;
}

static struct module_names *names_of(struct frame_naming *naming,
                                     const struct perf_module *module) {
    struct module_names *names =
        &naming->modules[id_map_number(&naming->positions, (uintptr_t)module, NULL) - 1];
    if (names->is_ready)
        return names;
    names->is_ready = true;
    struct build_id id = {0};
    if (module->is_verified && module->file.elf)
        id = build_id_of_file(&module->file);
    char *name = build_id_name_module(module->path, &id);
    names->module = names_add(&naming->decoded->scopes.names, name);
    free(name);
    if (module == naming->map->kernel->generated) {
        find_kernel_symbols(naming, names);
    } else if (module->kind == PERF_MODULE_JIT) {
        read_jit_map(naming->map->rules, module->pid, &names->own);
        names->symbols = &names->own;
    } else if (module->kind == PERF_MODULE_VDSO && module->file.elf) {
        symbols_add_elf(&names->own, &module->file, SHT_DYNSYM, SCOPE_FUNCTION);
        symbols_settle(&names->own, &module->file.code);
        names->symbols = &names->own;
    }
    return names;
}

static uint32_t scope_of_place(struct frame_naming *naming, const struct perf_place *place,
                               bool is_call) {
    struct scopes *scopes = &naming->decoded->scopes;
    const struct perf_module *module = place->module;
    struct module_names *names = names_of(naming, module);
    if (module->kind == PERF_MODULE_FILE && module->file.elf)
        return scopes_add(scopes, (struct scope){.kind = SCOPE_INSTRUCTION,
                                                 .role = is_call ? ROLE_CALL : ROLE_SAMPLE,
                                                 .module = names->module,
                                                 .address = place->address});
    const struct module_names *source = names;
    if (module->kind == PERF_MODULE_KERNEL)
        source = names_of(naming, naming->map->kernel->generated);
    const struct range *symbol =
        source->symbols && (source == names || naming->is_same_boot)
            ? ranges_find(&source->symbols->ranges, place->address + source->shift)
            : NULL;
    struct bytes name = bytes_of_string(symbol ? source->symbols->names.items[symbol->id] : "");
    bool is_loaded_later = module->kind == PERF_MODULE_KERNEL && take_until(&name, "\t", &name);
    if (name.size && symbol->end != UINT64_MAX && (!is_loaded_later || naming->is_same_boot))
        return function_scope(scopes, name, source->module);
    if (!names->nameless)
        names->nameless = nameless_scope(scopes, module);
    return names->nameless;
}

void perf_name_frames(struct perf_code_map *map, struct decoded *decoded) {
    struct frame_naming naming = {map, decoded,
                                  .modules = allocate(map->modules.count, sizeof *naming.modules)};
    uint32_t *scopes = allocate(perf_frame_number((uint32_t)map->places.count, 0), sizeof *scopes);
    cct_free_index(&decoded->tree);
    for (uint32_t context = 1; context < cct_size(&decoded->tree); context++) {
        uint32_t frame = cct_scope_id(&decoded->tree, context);
        if (!scopes[frame] && frame < PERF_MARKERS)
            scopes[frame] = perf_marker_scope(&decoded->scopes, frame);
        else if (!scopes[frame])
            scopes[frame] = scope_of_place(&naming, &map->places.items[(frame - PERF_MARKERS) / 2],
                                           (frame - PERF_MARKERS) % 2);
        decoded->tree.contexts.items[context].scope = scopes[frame];
    }
    for (size_t i = 0; i < map->modules.count; i++)
        symbols_free(&naming.modules[i].own);
    id_map_free(&naming.positions);
    free(naming.modules);
    free(scopes);
}
