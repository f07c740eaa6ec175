/* The scopes of a recording's frames. One in a binary is an instruction, which hpc-overlay names.
 * The kernel, the vdso and generated code get their names here, since those do not last. */
#include "base/file.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/text.h"
#include "cct/made_up_names.h"
#include "format/perf/data/call_paths.h"

/* A module, as far as its frames need it. */
struct module_names {
    bool is_ready;
    uint32_t module;        /* id of its name in scopes */
    uint32_t nameless;      /* the scope of code without a name */
    struct symbols symbols; /* of the vdso, or of generated code */
};

struct frame_naming {
    struct perf_code_map *map;
    struct kernel_names *kernel;
    struct decoded *decoded;
    struct id_map positions; /* from a module to one more than its position in `modules` */
    struct module_names *modules;
};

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

static uint32_t nameless_scope(struct scopes *scopes, const struct perf_module *module) {
    const char *path = module->path;
    char *name = nameless_code_name(path);
    uint32_t scope = perf_function_scope(scopes, bytes_of_string(name),
                                         names_add(&scopes->names, path), RELATION_CALLED);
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
    if (module->kind == PERF_MODULE_KERNEL) {
        if (!kernel_names_are_known(naming->kernel) && !naming->map->rules->is_foreign)
            decoded_warn(naming->decoded,
                         "the kernel's code has no names, since the symbols of the "
                         "measured kernel cannot be read here");
    } else if (module->kind == PERF_MODULE_JIT) {
        read_jit_map(naming->map->rules, module->pid, &names->symbols);
    } else if (module->kind == PERF_MODULE_VDSO && module->file.elf) {
        symbols_add_elf(&names->symbols, &module->file, SHT_DYNSYM, SCOPE_FUNCTION);
        symbols_settle(&names->symbols, &module->file.code);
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
    const struct range *symbol = ranges_find(&names->symbols.ranges, place->address);
    struct bytes name = module->kind == PERF_MODULE_KERNEL
                            ? kernel_names_find(naming->kernel, place->address)
                            : bytes_of_string(symbol ? names->symbols.names.items[symbol->id] : "");
    if (name.size)
        return perf_function_scope(scopes, name, names->module, RELATION_CALLED);
    if (!names->nameless)
        names->nameless = nameless_scope(scopes, module);
    return names->nameless;
}

void perf_name_frames(struct perf_code_map *map, struct kernel_names *kernel,
                      struct decoded *decoded) {
    struct frame_naming naming = {map, kernel, decoded,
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
        symbols_free(&naming.modules[i].symbols);
    id_map_free(&naming.positions);
    free(naming.modules);
    free(scopes);
}
