#include "structure/modules.h"

#include "base/file.h"

bool modules_init(struct modules *modules, const struct module_options *options,
                  struct names *names, struct error *error) {
    *modules = (struct modules){options, names, .rules.is_foreign = options->is_foreign};
    struct path_rules *rules = &modules->rules;
    modules->library = (struct library){rules, .workers = workers_create(options->jobs)};
    array_extend(&modules->views, 1);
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
    /* A module that had no structure so far may have some here. */
    for (size_t i = 0; i < modules->views.count; i++)
        modules->views.items[i].opened.count = 0;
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

/* hpcstruct leaves a module empty if it cannot analyse the binary. */
static bool has_structure(const struct module *module) {
    return module->structure && !hpcstruct_is_empty(module->structure);
}

static void open_binary(struct modules *modules, struct module *module) {
    const char *name = names_get(modules->names, module->name);
    module->binary = binary_open(name, &modules->rules, modules->options->dwarf_limit);
    module->is_missing =
        !module->binary && !module->structure && binary_is_expected(name, &modules->rules);
    if (module->binary && binary_shared_name(module->binary))
        module->shown_name = names_add(modules->names, binary_shared_name(module->binary));
    if (!module->binary || !binary_is_kernel(module->binary))
        return;
    if (modules->last_kernel)
        binary_rest(modules->last_kernel->binary);
    modules->last_kernel = module;
}

static struct module *module_with(struct modules *modules, uint32_t name,
                                  struct structure_module *structure) {
    const char *path = names_get(modules->names, name);
    struct module_name *record = record_of(modules, name);
    for (struct module *known = record->last; known; known = known->previous) {
        if (known->structure == structure &&
            (!known->binary || binary_is_current(known->binary, path, &modules->rules)))
            return known;
    }
    struct module *module = allocate(1, sizeof *module);
    char *shown = path_replace(&modules->rules, path);
    *module = (struct module){name, names_add(modules->names, shown), .structure = structure,
                              .previous = record->last};
    free(shown);
    return record->last = module;
}

struct module *modules_open(struct modules *modules, uint32_t name, struct error *error) {
    struct module *module = modules_get(modules, name);
    if (module)
        return module;
    struct structure_module *structure;
    if (!library_find(&modules->library, names_get(modules->names, name), &structure, error))
        return NULL;
    module = module_with(modules, name, structure);
    if (!has_structure(module) && !module->binary)
        open_binary(modules, module);
    struct module_view *view = &modules->views.items[modules->view];
    array_extend(&view->opened, (size_t)name + 1);
    return view->opened.items[name] = module;
}

bool module_find(struct module *module, const struct scope *scope, struct chain *chain,
                 struct error *error) {
    bool is_code = scope->kind == SCOPE_INSTRUCTION;
    chain->count = 0;
    if (has_structure(module) && is_code)
        return hpcstruct_find_code(module->structure, scope->address, chain, error);
    if (has_structure(module))
        hpcstruct_find_variable(module->structure, scope->address, chain);
    else if (module->binary && is_code)
        binary_find_code(module->binary, scope->address, chain);
    else if (module->binary)
        binary_find_variable(module->binary, scope->address, chain);
    return true;
}

bool modules_finish(struct modules *modules, struct error *error) {
    for (size_t i = 0; i < modules->by_name.count; i++) {
        for (struct module *at = modules->by_name.items[i].last; at; at = at->previous) {
            if (at->binary)
                binary_finish(at->binary);
        }
    }
    return library_check_unused(&modules->library, error);
}

void modules_free(struct modules *modules) {
    workers_destroy(modules->library.workers);
    library_free(&modules->library);
    for (size_t i = 0; i < modules->by_name.count; i++) {
        for (struct module *module; (module = modules->by_name.items[i].last); free(module)) {
            modules->by_name.items[i].last = module->previous;
            if (module->binary)
                binary_free(module->binary);
            array_free(&module->link_scopes);
        }
    }
    for (size_t i = 0; i < modules->views.count; i++)
        array_free(&modules->views.items[i].opened);
    array_free(&modules->views);
    array_free(&modules->by_name);
    path_rules_free(&modules->rules);
}
