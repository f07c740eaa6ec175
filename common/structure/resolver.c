#include "structure/resolver.h"

#include "base/message.h"
#include "structure/modules.h"

struct known_expansion {
    uint32_t first, count;
};

struct site_request {
    struct module *module;
    uint32_t scope, callee;
    bool is_approximate, is_unchecked;
};

struct known_expansions {
    ARRAY(struct known_expansion) by_scope;
};

bool resolver_init(struct resolver *resolver, const struct resolver_options *options,
                   struct scopes *scopes, struct error *error) {
    *resolver = (struct resolver){options, .scopes = scopes};
    bool done = modules_init(&resolver->modules, &options->modules, &scopes->names, error);
    for (size_t i = 0; done && i < options->group_files.count; i++)
        done = groups_read(&resolver->groups, options->group_files.items[i], error);
    array_extend(&resolver->sets, 1);
    return done;
}

bool resolver_add_measurement(struct resolver *resolver, const char *directory,
                              struct error *error) {
    if (!modules_add_measurement(&resolver->modules, directory, error))
        return false;
    array_extend(&resolver->sets, resolver->modules.sets.count);
    return true;
}

/* Other scopes come with their names, and a database's instructions with the scopes around them. */
static bool needs_structure(const struct scope *scope) {
    return scope->module && (scope_is_symbolic(scope) || !scope_is_enclosed_instruction(scope)) &&
           (scope->kind == SCOPE_INSTRUCTION || (scope->kind == SCOPE_VARIABLE && !scope->name));
}

void resolver_prefetch(struct resolver *resolver, uint32_t scope_id) {
    const struct scope *scope = scopes_get(resolver->scopes, scope_id);
    if (needs_structure(scope))
        modules_prefetch(&resolver->modules, scope->module);
}

/* What lies below an instruction is a kernel's frame, a placeholder or the like also where that
 * instruction is no call. */
static bool implies_call(const struct scopes *scopes, uint32_t callee) {
    const struct scope *scope = scopes_get(scopes, callee);
    const char *module = names_get(&scopes->names, scope->module);
    return scope->kind == SCOPE_INSTRUCTION && scope->module && !module_name_is_kernel(module) &&
           !path_is_in_measurement(module);
}

/* A structure file needs sites only to be checked, and that must take little time beside reading
 * it. So they are chosen ever more sparsely, from all profiles, and stay about a thousand. */
static bool is_worth_checking(const struct module *module, const struct scope *scope) {
    enum {
        SITES_PER_HALVING = 128
    };
    size_t halvings =
        MIN((module->binary.sites.count - module->unchecked_sites) / SITES_PER_HALVING, 31);
    return hash_pair(0, scope->address) % (UINT32_C(1) << halvings) == 0;
}

static void add_site(struct resolver *resolver, const struct site_request *request) {
    const struct scope *scope = scopes_get(resolver->scopes, request->scope);
    struct site site = {
        scope->address, request->scope, .is_variable = scope->kind == SCOPE_VARIABLE,
        .is_call = scope->role == ROLE_CALL, .is_approximate = request->is_approximate};
    if (site.scope < resolver->value_counts.count)
        site.values = resolver->value_counts.items[site.scope];
    site.is_unlocated = scope_is_symbolic(scope);
    site.symbol = site.is_unlocated ? names_get(&resolver->scopes->names, scope->symbol) : NULL;
    site.is_unchecked = request->is_unchecked;
    struct module *module = request->module;
    size_t count = module->binary.sites.count;
    struct site *known = binary_add_site(&module->binary, site);
    module->unchecked_sites += site.is_unchecked && module->binary.sites.count > count;
    known->is_unchecked &= site.is_unchecked;
    if (!site.is_call || known->callee || !implies_call(resolver->scopes, request->callee))
        return;
    const struct scope *callee = scopes_get(resolver->scopes, request->callee);
    known->callee = request->callee;
    if (callee->module == scope->module && !scope_is_symbolic(callee))
        known->callee_address = callee->address;
}

bool resolver_add_site(struct resolver *resolver, uint32_t scope_id, uint32_t callee,
                       bool is_approximate, struct error *error) {
    const struct scope *scope = scopes_get(resolver->scopes, scope_id);
    if (!needs_structure(scope))
        return true;
    struct module *module = modules_open(&resolver->modules, scope->module, error);
    if (!module)
        return false;
    struct site_request request = {module, scope_id, callee, .is_approximate = is_approximate};
    if (!module_has_structure(module) || scope_is_symbolic(scope) ||
        is_worth_checking(module, scope)) {
        add_site(resolver, &request);
    } else if (module->binary.path) {
        array_push(&resolver->unchecked, request);
        request.is_unchecked = true;
        if (scope->role == ROLE_SAMPLE) /* for its mix */
            add_site(resolver, &request);
    }
    return true;
}

bool resolver_settle(struct resolver *resolver, struct error *error) {
    bool is_complete;
    if (!modules_settle(&resolver->modules, &is_complete, error))
        return false;
    for (size_t i = 0; !is_complete && i < resolver->unchecked.count; i++) {
        if (!resolver->unchecked.items[i].module->is_settled)
            add_site(resolver, &resolver->unchecked.items[i]);
    }
    array_free(&resolver->unchecked);
    array_free(&resolver->value_counts);
    return is_complete || modules_settle(&resolver->modules, &is_complete, error);
}

/* Where the source file is now, if the user has said where to look. */
static uint32_t shown_file(struct resolver *resolver, uint32_t file) {
    const struct module_options *options = &resolver->options->modules;
    if (!file || options->replacements.count + options->directories.count == 0)
        return file;
    array_extend(&resolver->shown_files, (size_t)file + 1);
    if (!resolver->shown_files.items[file]) {
        struct names *names = &resolver->scopes->names;
        char *path = path_locate(&resolver->modules.rules, names_get(names, file));
        if (!path)
            path = path_replace(&resolver->modules.rules, names_get(names, file));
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

static void add_link(struct resolver *resolver, const struct chain_link *link,
                     const struct module *module) {
    struct names *names = &resolver->scopes->names;
    struct scope scope = {.address = link->address,
                          .module = module->name,
                          .line = link->line,
                          .kind = (uint8_t)link->kind,
                          .relation = (uint8_t)link->relation};
    scope.name = link->name ? names_add(names, link->name) : 0;
    scope.file = link->file ? names_add(names, link->file) : 0;
    add_scope(resolver, scope, module->shown_name);
}

static void add_chain(struct resolver *resolver, struct module *module) {
    for (size_t i = 0; i < resolver->chain.count; i++) {
        const struct chain_link *link = &resolver->chain.items[i];
        array_extend(&module->link_scopes, (size_t)link->id + 1);
        uint32_t *known = &module->link_scopes.items[link->id];
        if (link->id && *known)
            array_push(&resolver->expanded, *known);
        else
            add_link(resolver, link, module);
        *known = array_last(&resolver->expanded);
    }
}

/* An instruction from perf becomes an ordinary one, if the module has a chain for it. */
static bool find_chain(struct resolver *resolver, struct module *module, uint32_t id,
                       struct scope *scope, struct error *error) {
    if (!scope_is_symbolic(scope))
        return module_find(module, id, scope, &resolver->chain, error);
    const struct site *site = binary_site(&module->binary, id);
    if (!site || site->is_unlocated)
        return true;
    struct scope located = *scope;
    located.address = site->address;
    located.symbol = 0;
    if (!module_find(module, id, &located, &resolver->chain, error))
        return false;
    if (resolver->chain.count)
        *scope = located;
    return true;
}

static bool add_expansion(struct resolver *resolver, uint32_t id, struct error *error) {
    struct scope scope = *scopes_get(resolver->scopes, id);
    uint32_t shown_module = scope.module;
    if (needs_structure(&scope)) {
        struct module *module = modules_open(&resolver->modules, scope.module, error);
        if (!module || !find_chain(resolver, module, id, &scope, error))
            return false;
        if (scope_is_symbolic(&scope)) {
            array_push(&resolver->expanded, id);
            return true;
        }
        shown_module = module->shown_name;
        add_chain(resolver, module);
        if (resolver->chain.count &&
            (scope.kind == SCOPE_VARIABLE || module->source->replaces_instruction))
            return true;
        if (scope.role == ROLE_GPU_SAMPLE)
            scope.role = ROLE_SAMPLE;
        scope.relation = resolver->chain.count ? RELATION_ENCLOSED : RELATION_CALLED;
        const struct site *site = module->has_mixes ? binary_site(&module->binary, id) : NULL;
        if (site && site->mix && scope_is_enclosed_instruction(&scope))
            scope.mix = names_add(&resolver->scopes->names, site->mix);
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
    struct known_expansions *set = &resolver->sets.items[resolver->modules.set];
    array_extend(&set->by_scope, (size_t)scope + 1);
    struct known_expansion *known = &set->by_scope.items[scope];
    if (known->count == 0) {
        resolver->expansion_start = known->first = (uint32_t)resolver->expanded.count;
        if (!add_expansion(resolver, scope, error))
            return false;
        known->count = (uint32_t)resolver->expanded.count - known->first;
    }
    *expansion = (struct expansion){resolver->expanded.items + known->first, known->count};
    return true;
}

void resolver_forget_expansions(struct resolver *resolver) {
    for (size_t i = 0; i < resolver->sets.count; i++)
        array_free(&resolver->sets.items[i].by_scope);
    array_free(&resolver->expanded);
}

bool resolver_finish(struct resolver *resolver, struct error *error) {
    if (resolver->options->group_files.count && !resolver->groups.has_matched)
        message_warning("%s: no group holds anything that was sampled",
                        resolver->options->group_files.items[0]);
    return modules_finish(&resolver->modules, error);
}

void resolver_free(struct resolver *resolver) {
    modules_free(&resolver->modules);
    groups_free(&resolver->groups);
    resolver_forget_expansions(resolver);
    array_free(&resolver->sets);
    array_free(&resolver->shown_files);
    array_free(&resolver->chain);
    array_free(&resolver->value_counts);
    array_free(&resolver->unchecked);
}
