#include "structure/resolver.h"

#include "base/file.h"
#include "base/message.h"
#include "structure/binary.h"
#include "structure/groups.h"

struct module {
    bool is_prefetched, is_opened, is_missing;
    uint32_t shown_name; /* after the replacements */
    struct structure_module *structure;
    struct binary *binary;       /* only if there is no structure */
    ARRAY(uint32_t) link_scopes; /* by the id of a link */
};

struct known_expansion {
    uint32_t first, count;
};

struct resolver {
    const struct resolver_options *options;
    struct scopes *scopes;
    struct path_rules rules;
    struct library library;
    struct groups groups;
    ARRAY(struct module) modules;        /* by the id of the name */
    ARRAY(uint32_t) shown_files;         /* likewise; 0 until looked for */
    ARRAY(struct known_expansion) known; /* by scope */
    ARRAY(uint32_t) expanded;
    ARRAY(uint32_t) kernels; /* their names, in the order of opening */
    size_t expansion_start;
    struct chain chain;
};

struct resolver *resolver_create(const struct resolver_options *options, struct scopes *scopes,
                                 struct error *error) {
    struct resolver *resolver = allocate(1, sizeof *resolver);
    struct path_rules *rules = &resolver->rules;
    resolver->options = options;
    resolver->scopes = scopes;
    resolver->library = (struct library){rules, .workers = workers_create(options->jobs)};
    rules->is_foreign = options->is_foreign;
    bool done = true;
    for (size_t i = 0; done && i < options->replacements.count; i++)
        done = path_rules_add_replacement(rules, options->replacements.items[i], error);
    for (size_t i = 0; done && i < options->directories.count; i++)
        done = path_rules_add_directory(rules, options->directories.items[i], error);
    for (size_t i = 0; done && i < options->structure_files.count; i++)
        done = library_add_file(&resolver->library, options->structure_files.items[i], true, error);
    for (size_t i = 0; done && i < options->group_files.count; i++)
        done = groups_read(&resolver->groups, options->group_files.items[i], error);
    if (done)
        return resolver;
    resolver_free(resolver);
    return NULL;
}

bool resolver_add_measurement(struct resolver *resolver, const char *directory,
                              struct error *error) {
    if (string_list_has(&resolver->rules.measurements, directory))
        return true;
    string_list_add(&resolver->rules.measurements, directory);
    /* A module that had no structure so far may have some here. */
    for (size_t i = 0; i < resolver->modules.count; i++) {
        struct module *module = &resolver->modules.items[i];
        module->is_opened = module->structure != NULL;
        module->link_scopes.count = 0;
    }
    resolver->known.count = resolver->expanded.count = 0;
    return resolver->options->ignores_structs ||
           library_add_measurement(&resolver->library, directory, error);
}

void resolver_note_profile(struct resolver *resolver, const char *path) {
    struct string_list *measurements = &resolver->rules.measurements;
    size_t length = (size_t)(path_base(path) - path);
    for (size_t i = 1; length && i < measurements->count; i++) {
        char *directory = measurements->items[i];
        if (!bytes_are((struct bytes){(const uint8_t *)path, length - 1}, directory))
            continue;
        measurements->items[i] = measurements->items[0];
        measurements->items[0] = directory;
        for (size_t j = 0; j < resolver->kernels.count; j++)
            resolver->modules.items[resolver->kernels.items[j]].is_opened = false;
        return;
    }
}

static struct module *module_named(struct resolver *resolver, uint32_t name) {
    array_extend(&resolver->modules, (size_t)name + 1);
    return &resolver->modules.items[name];
}

/* Other scopes come with their names. */
static bool needs_structure(const struct scope *scope) {
    return scope->module &&
           (scope->kind == SCOPE_INSTRUCTION || (scope->kind == SCOPE_VARIABLE && !scope->name));
}

void resolver_prefetch(struct resolver *resolver, uint32_t scope_id) {
    const struct scope *scope = scopes_get(resolver->scopes, scope_id);
    if (!needs_structure(scope))
        return;
    struct module *module = module_named(resolver, scope->module);
    if (!module->is_prefetched)
        library_prefetch(&resolver->library, names_get(&resolver->scopes->names, scope->module));
    module->is_prefetched = true;
}

static void note_kernel(struct resolver *resolver, uint32_t name) {
    struct binary *last = resolver->kernels.count
                              ? module_named(resolver, array_last(&resolver->kernels))->binary
                              : NULL;
    if (last)
        binary_rest(last);
    array_push(&resolver->kernels, name);
}

static void open_binary(struct resolver *resolver, struct module *module, uint32_t name_id) {
    const char *name = names_get(&resolver->scopes->names, name_id);
    bool is_new = !module->binary;
    if (!is_new && binary_is_kernel(module->binary) &&
        !binary_is_current(module->binary, name, &resolver->rules)) {
        binary_free(module->binary);
        module->binary = NULL;
    }
    if (!module->binary)
        module->binary = binary_open(name, &resolver->rules, resolver->options->dwarf_limit);
    if (is_new && module->binary && binary_is_kernel(module->binary))
        note_kernel(resolver, name_id);
    if (!module->binary)
        module->is_missing = !module->structure && binary_is_expected(name, &resolver->rules);
    else if (binary_shared_name(module->binary))
        module->shown_name =
            names_add(&resolver->scopes->names, binary_shared_name(module->binary));
}

static bool open_module(struct resolver *resolver, uint32_t name, struct module **opened,
                        struct error *error) {
    struct module *module = *opened = module_named(resolver, name);
    if (module->is_opened)
        return true;
    struct names *names = &resolver->scopes->names;
    char *shown = path_replace(&resolver->rules, names_get(names, name));
    module->shown_name = names_add(names, shown);
    module->is_opened = true;
    free(shown);
    if (!library_find(&resolver->library, names_get(names, name), &module->structure, error))
        return false;
    module->is_missing = false;
    /* hpcstruct leaves a module empty if it cannot analyse the binary. */
    if (!module->structure || hpcstruct_is_empty(module->structure))
        open_binary(resolver, module, name);
    return true;
}

bool resolver_find_structure(struct resolver *resolver, uint32_t module,
                             struct structure_module **structure, struct error *error) {
    struct module *opened;
    bool done = open_module(resolver, module, &opened, error);
    *structure = opened->structure;
    return done;
}

bool resolver_is_missing(const struct resolver *resolver, uint32_t module) {
    return module < resolver->modules.count && resolver->modules.items[module].is_missing;
}

/* Where the source file is now, if the user has said where to look. */
static uint32_t shown_file(struct resolver *resolver, uint32_t file) {
    const struct resolver_options *options = resolver->options;
    if (!file || options->replacements.count + options->directories.count == 0)
        return file;
    array_extend(&resolver->shown_files, (size_t)file + 1);
    if (!resolver->shown_files.items[file]) {
        struct names *names = &resolver->scopes->names;
        char *path = path_locate(&resolver->rules, names_get(names, file));
        if (!path)
            path = path_replace(&resolver->rules, names_get(names, file));
        resolver->shown_files.items[file] = names_add(names, path);
        free(path);
    }
    return resolver->shown_files.items[file];
}

static uint32_t listed_group(struct resolver *resolver, struct scope scope, bool may_be_by_module) {
    struct names *names = &resolver->scopes->names;
    const char *const parts[GROUP_LEVELS] = {
        names_get(names, scope.module), names_get(names, scope.file), names_get(names, scope.name)};
    const char *path =
        groups_find(&resolver->groups, parts, may_be_by_module ? GROUP_MODULE : GROUP_FILE);
    return path ? names_add(names, path) : 0;
}

/* That of the last function so far in the expansion that is being made. */
static uint32_t enclosing_group(const struct resolver *resolver) {
    for (size_t i = resolver->expanded.count; i > resolver->expansion_start; i--) {
        const struct scope *scope = scopes_get(resolver->scopes, resolver->expanded.items[i - 1]);
        if (scope->kind == SCOPE_FUNCTION)
            return scope->group;
    }
    return 0;
}

/* A group file may give paths as they were measured, or as they are now. An inlined function that
 * it does not list goes with the function that it lies in. */
static uint32_t group_of(struct resolver *resolver, struct scope measured, struct scope shown) {
    bool is_called = shown.relation == RELATION_CALLED;
    if (shown.kind != SCOPE_FUNCTION && !(shown.kind == SCOPE_INSTRUCTION && is_called))
        return shown.group;
    uint32_t group = listed_group(resolver, measured, is_called);
    if (!group && (shown.file != measured.file || shown.module != measured.module))
        group = listed_group(resolver, shown, is_called);
    return group ? group : is_called ? shown.group : enclosing_group(resolver);
}

static void add_scope(struct resolver *resolver, struct scope measured, uint32_t shown_module) {
    struct scope scope = measured;
    scope.file = shown_file(resolver, scope.file);
    scope.module = shown_module;
    if (resolver->options->group_files.count)
        scope.group = group_of(resolver, measured, scope);
    array_push(&resolver->expanded, scopes_add(resolver->scopes, scope));
}

static void add_link(struct resolver *resolver, const struct chain_link *link, uint32_t module,
                     uint32_t shown_module) {
    struct names *names = &resolver->scopes->names;
    struct scope scope = {.address = link->address,
                          .module = module,
                          .line = link->line,
                          .kind = (uint8_t)link->kind,
                          .relation = (uint8_t)link->relation};
    scope.name = link->name ? names_add(names, link->name) : 0;
    scope.file = link->file ? names_add(names, link->file) : 0;
    add_scope(resolver, scope, shown_module);
}

static void add_chain(struct resolver *resolver, struct module *module, uint32_t name) {
    for (size_t i = 0; i < resolver->chain.count; i++) {
        const struct chain_link *link = &resolver->chain.items[i];
        array_extend(&module->link_scopes, (size_t)link->id + 1);
        uint32_t *known = &module->link_scopes.items[link->id];
        if (link->id && *known)
            array_push(&resolver->expanded, *known);
        else
            add_link(resolver, link, name, module->shown_name);
        *known = array_last(&resolver->expanded);
    }
}

static bool find_chain(struct resolver *resolver, const struct module *module,
                       const struct scope *scope, struct error *error) {
    resolver->chain.count = 0;
    bool is_code = scope->kind == SCOPE_INSTRUCTION;
    if (module->structure && !hpcstruct_is_empty(module->structure)) {
        if (is_code)
            return hpcstruct_find_code(module->structure, scope->address, &resolver->chain, error);
        hpcstruct_find_variable(module->structure, scope->address, &resolver->chain);
    } else if (module->binary && is_code) {
        binary_find_code(module->binary, scope->address, &resolver->chain);
    } else if (module->binary) {
        binary_find_variable(module->binary, scope->address, &resolver->chain);
    }
    return true;
}

static bool add_expansion(struct resolver *resolver, struct scope scope, struct error *error) {
    uint32_t shown_module = scope.module;
    if (needs_structure(&scope)) {
        struct module *module;
        if (!open_module(resolver, scope.module, &module, error) ||
            !find_chain(resolver, module, &scope, error))
            return false;
        shown_module = module->shown_name;
        add_chain(resolver, module, scope.module);
        bool is_logical = module->binary && binary_is_logical(module->binary);
        if (resolver->chain.count && (scope.kind == SCOPE_VARIABLE || is_logical))
            return true;
        if (scope.role == ROLE_GPU_SAMPLE)
            scope.role = ROLE_SAMPLE;
        scope.relation = resolver->chain.count ? RELATION_ENCLOSED : RELATION_CALLED;
    }
    if (scope.kind == SCOPE_VARIABLE && !scope.name)
        scope = (struct scope){.name = names_add(&resolver->scopes->names, "<unknown variable>"),
                               .module = scope.module,
                               .kind = SCOPE_VARIABLE};
    add_scope(resolver, scope, shown_module);
    return true;
}

bool resolver_expand(struct resolver *resolver, uint32_t scope, struct expansion *expansion,
                     struct error *error) {
    array_extend(&resolver->known, (size_t)scope + 1);
    struct known_expansion *known = &resolver->known.items[scope];
    if (known->count == 0) {
        resolver->expansion_start = known->first = (uint32_t)resolver->expanded.count;
        if (!add_expansion(resolver, *scopes_get(resolver->scopes, scope), error))
            return false;
        known->count = (uint32_t)resolver->expanded.count - known->first;
    }
    *expansion = (struct expansion){resolver->expanded.items + known->first, known->count};
    return true;
}

bool resolver_finish(struct resolver *resolver, struct error *error) {
    for (size_t i = 0; i < resolver->modules.count; i++) {
        if (resolver->modules.items[i].binary)
            binary_finish(resolver->modules.items[i].binary);
    }
    if (resolver->options->group_files.count && !resolver->groups.has_matched)
        message_warning("%s: no group holds anything that was sampled",
                        resolver->options->group_files.items[0]);
    return library_check_unused(&resolver->library, error);
}

void resolver_free(struct resolver *resolver) {
    workers_destroy(resolver->library.workers);
    library_free(&resolver->library);
    for (size_t i = 0; i < resolver->modules.count; i++) {
        if (resolver->modules.items[i].binary)
            binary_free(resolver->modules.items[i].binary);
        array_free(&resolver->modules.items[i].link_scopes);
    }
    path_rules_free(&resolver->rules);
    groups_free(&resolver->groups);
    array_free(&resolver->modules);
    array_free(&resolver->shown_files);
    array_free(&resolver->known);
    array_free(&resolver->kernels);
    array_free(&resolver->expanded);
    array_free(&resolver->chain);
    free(resolver);
}
