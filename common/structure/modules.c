#include "structure/modules.h"

#include "base/file.h"

bool modules_init(struct modules *modules, const struct module_options *options,
                  struct names *names, struct error *error) {
    *modules = (struct modules){options, names, .rules.is_foreign = options->is_foreign};
    struct path_rules *rules = &modules->rules;
    modules->library = (struct library){rules, .workers = workers_create(options->jobs)};
    array_extend(&modules->views, 1);
    array_extend(&modules->stores, MAX(options->jobs, 1));
    bool done = true;
    for (size_t i = 0; done && i < options->replacements.count; i++)
        done = path_rules_add_replacement(rules, options->replacements.items[i], error);
    for (size_t i = 0; done && i < options->directories.count; i++)
        done = path_rules_add_directory(rules, options->directories.items[i], error);
    for (size_t i = 0; done && i < options->structure_files.count; i++)
        done = library_add_file(&modules->library, options->structure_files.items[i], error);
    return done;
}

bool modules_add_measurement(struct modules *modules, const char *directory, struct error *error) {
    if (string_list_has(&modules->rules.measurements, directory))
        return true;
    bool differs = binary_repeats_a_kernel(directory, &modules->rules);
    string_list_add(&modules->rules.measurements, directory);
    char *kept = array_last(&modules->rules.measurements);
    if (!modules->options->ignores_structs &&
        !library_add_measurement(&modules->library, kept, &differs, error))
        return false;
    if (differs)
        array_push(&modules->views, (struct module_view){.directory = kept});
    return true;
}

void modules_choose_view(struct modules *modules, const char *profile) {
    struct bytes directory = {(const uint8_t *)profile, (size_t)(path_base(profile) - profile)};
    directory.size -= directory.size > 0;
    modules->view = modules->views.count - 1;
    while (modules->view && !bytes_are(directory, modules->views.items[modules->view].directory))
        modules->view--;
    modules->rules.own_measurement = modules->views.items[modules->view].directory;
}

static struct module_name *record_of(struct modules *modules, uint32_t name) {
    array_extend(&modules->by_name, (size_t)name + 1);
    return &modules->by_name.items[name];
}

void modules_prefetch(struct modules *modules, uint32_t name) {
    struct module_name *record = record_of(modules, name);
    if (!record->is_prefetched)
        library_prefetch(&modules->library, names_get(modules->names, name));
    record->is_prefetched = true;
}

static bool are_equal_paths(const char *left, const char *right) {
    return left && right ? strcmp(left, right) == 0 : left == right;
}

/* Takes over `path`, where the binary is. */
static struct module *add_module(struct modules *modules, uint32_t name,
                                 struct structure_module *structure, char *path) {
    const char *text = names_get(modules->names, name);
    struct module_name *record = record_of(modules, name);
    struct module *module = allocate(1, sizeof *module);
    char *shown = path_replace(&modules->rules, text);
    *module = (struct module){name, names_add(modules->names, shown), .structure = structure,
                              .previous = record->last};
    free(shown);
    module->is_missing = !path && !structure && binary_is_expected(text, &modules->rules);
    binary_init(&module->binary, text, path);
    record->last = module;
    array_push(&modules->list, module);
    return module;
}

/* Views share a module if they have the same files for it. */
static struct module *module_with(struct modules *modules, uint32_t name,
                                  struct structure_module *structure) {
    char *path = binary_locate(names_get(modules->names, name), &modules->rules);
    for (struct module *known = record_of(modules, name)->last; known; known = known->previous) {
        if (known->structure == structure &&
            (module_has_structure(known) || are_equal_paths(known->binary.path, path))) {
            free(path);
            return known;
        }
    }
    return add_module(modules, name, structure, path);
}

struct module *modules_open(struct modules *modules, uint32_t name, struct error *error) {
    struct module *module = modules_get(modules, name);
    if (module)
        return module;
    struct structure_module *structure;
    if (!library_find(&modules->library, names_get(modules->names, name), &structure, error))
        return NULL;
    module = module_with(modules, name, structure);
    struct module_view *view = &modules->views.items[modules->view];
    array_extend(&view->opened, (size_t)name + 1);
    view->opened.items[name] = module;
    return module;
}

bool module_find(struct module *module, uint32_t id, const struct scope *scope, struct chain *chain,
                 struct error *error) {
    chain->count = 0;
    if (module->is_refused)
        return true;
    if (!module_has_structure(module))
        binary_find(&module->binary, id, chain);
    else if (scope->kind == SCOPE_INSTRUCTION)
        return hpcstruct_find_code(module->structure, scope->address, chain, error);
    else
        hpcstruct_find_variable(module->structure, scope->address, chain);
    return true;
}

bool modules_finish(struct modules *modules, struct error *error) {
    return library_check_unused(&modules->library, error);
}

void modules_free(struct modules *modules) {
    workers_destroy(modules->library.workers);
    library_free(&modules->library);
    for (size_t i = 0; i < modules->list.count; i++) {
        struct module *module = modules->list.items[i];
        binary_free(&module->binary);
        array_free(&module->link_scopes);
        free(module);
    }
    for (size_t i = 0; i < modules->views.count; i++)
        array_free(&modules->views.items[i].opened);
    for (size_t i = 0; i < modules->stores.count; i++)
        link_store_free(&modules->stores.items[i]);
    array_free(&modules->list);
    id_map_free(&modules->signal_frames);
    array_free(&modules->used_files);
    array_free(&modules->refused_files);
    array_free(&modules->stores);
    array_free(&modules->views);
    array_free(&modules->by_name);
    path_rules_free(&modules->rules);
}
