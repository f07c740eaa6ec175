#include "cct/own_code.h"

#include "base/file.h"
#include "cct/frames.h"
#include "cct/made_up_names.h"

static enum code_origin origin_of_file(struct own_code *own, const struct cct *tree,
                                       uint32_t file) {
    if (!own->of_file.items[file])
        own->of_file.items[file] = (uint8_t)classify_file_origin(cct_name(tree, file));
    return own->of_file.items[file];
}

static enum code_origin origin_of_module(struct own_code *own, const struct cct *tree,
                                         uint32_t module) {
    if (!own->of_module.items[module])
        own->of_module.items[module] = (uint8_t)classify_module_origin(cct_name(tree, module));
    return own->of_module.items[module];
}

/* An address outside every module says nothing of whose code it is. */
static bool is_code(const struct scope *scope) {
    if (scope->kind == SCOPE_INSTRUCTION)
        return scope->module != 0;
    return scope->kind >= SCOPE_FUNCTION && scope->kind <= SCOPE_GUARD;
}

static uint32_t file_of(const struct scope *scope) {
    return scope->kind == SCOPE_INSTRUCTION ? 0 : scope->file;
}

/* A source file says more than a name: a program may well specialise std::hash. What is left as
 * installed is a shared library, which may yet prove to be the program's. */
static enum code_origin built_in_origin(struct own_code *own, const struct cct *tree,
                                        const struct scope *scope, struct code_class class) {
    enum code_origin module = origin_of_module(own, tree, scope->module);
    if (class.is_library || module == ORIGIN_LIBRARY)
        return ORIGIN_LIBRARY;
    enum code_origin file = origin_of_file(own, tree, file_of(scope));
    if (file == ORIGIN_LIBRARY || (file == ORIGIN_INSTALLED && module != ORIGIN_INSTALLED))
        return ORIGIN_LIBRARY;
    if (scope->kind == SCOPE_FUNCTION &&
        name_is_of_library(cct_name(tree, scope->name), file != ORIGIN_UNKNOWN))
        return ORIGIN_LIBRARY;
    bool is_installed =
        module == ORIGIN_INSTALLED && path_is_shared_library(cct_name(tree, scope->module));
    return is_installed ? ORIGIN_INSTALLED : ORIGIN_OWN;
}

static enum code_origin origin_of_scope(struct own_code *own, const struct cct *tree,
                                        const struct activities *activities, uint32_t id) {
    const struct scope *scope = scopes_get(tree->scopes, id);
    if (!is_code(scope))
        return ORIGIN_LIBRARY;
    /* No function answers for a tracer's pause, such as the flush of its buffer. */
    if (scope->region == REGION_MEASUREMENT && !scope->module)
        return ORIGIN_OWN;
    enum code_origin origin = ORIGIN_UNKNOWN;
    bool is_frame = scope_is_frame(scope);
    if (activities->rules.list.count) {
        struct rule_subjects subjects = {
            .function = scope->kind == SCOPE_FUNCTION ? cct_name(tree, scope->name) : "",
            .module = is_frame ? cct_name(tree, scope->module) : "",
            .file = cct_name(tree, file_of(scope))};
        origin = activity_rules_origin(&activities->rules, subjects);
    }
    if (origin != ORIGIN_UNKNOWN)
        return origin;
    if (is_frame)
        return built_in_origin(own, tree, scope, activities->of_scope.items[id]);
    /* A loop or a line goes with its function, unless a library's header has put it there. */
    return origin_of_file(own, tree, file_of(scope)) == ORIGIN_LIBRARY ? ORIGIN_LIBRARY
                                                                       : ORIGIN_UNKNOWN;
}

/* Debian's lmp is a few lines that call liblammps.so. So unless the user has built the executable
 * or written the script, the module with most of the tree holds the program. */
static uint32_t find_program_library(const struct own_code *own, const struct cct *tree) {
    size_t name_count = own->of_module.count;
    uint32_t *sizes = allocate(name_count, sizeof *sizes);
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        const struct scope *scope = cct_scope(tree, context);
        if (own->of_scope.items[cct_scope_id(tree, context)] != ORIGIN_LIBRARY &&
            scope_is_frame(scope))
            sizes[scope->module]++;
    }
    uint32_t largest = 0;
    bool is_installed = true;
    for (uint32_t module = 0; is_installed && module < name_count; module++) {
        if (sizes[module] == 0)
            continue;
        is_installed = own->of_module.items[module] == ORIGIN_INSTALLED ||
                       path_is_shared_library(cct_name(tree, module));
        if (sizes[module] > sizes[largest])
            largest = module;
    }
    free(sizes);
    return is_installed ? largest : 0;
}

/* Whether a loop, line or instruction is own code, given the frame that it lies in. */
static bool is_own_within(const struct own_code *own, const struct cct *tree, uint32_t context,
                          uint32_t frame) {
    const struct scope *scope = cct_scope(tree, context);
    if (!context_is_own_code(own, frame))
        return false;
    if (scope->kind == SCOPE_INSTRUCTION)
        return context_is_own_code(own, cct_parent(tree, context));
    return own->of_scope.items[cct_scope_id(tree, context)] != ORIGIN_LIBRARY ||
           scope->file == file_of(cct_scope(tree, frame));
}

/* The interpreter is how a script's function runs, and no call that it makes. */
static bool runs_script(const struct own_code *own, const struct cct *tree,
                        const struct activities *activities, uint32_t context, uint32_t site) {
    const struct scope *function = cct_scope(tree, own->of_context.items[site].frame);
    return activities->of_scope.items[cct_scope_id(tree, context)].is_interpreter &&
           text_ends_with(cct_name(tree, file_of(function)), ".py");
}

static struct own_context place_in_own_code(const struct own_code *own, const struct cct *tree,
                                            const struct activities *activities, uint32_t context) {
    struct own_context place = own->of_context.items[cct_parent(tree, context)];
    const struct scope *scope = cct_scope(tree, context);
    enum code_origin origin = own->of_scope.items[cct_scope_id(tree, context)];
    bool is_frame = scope_is_frame(scope);
    bool is_own = is_frame ? origin == ORIGIN_OWN || (origin == ORIGIN_INSTALLED &&
                                                      scope->module == own->program_library)
                           : is_own_within(own, tree, context, place.frame);
    if (is_frame)
        place.frame = context;
    if (is_own)
        return (struct own_context){context, 0, place.frame};
    if (is_frame && place.site && !place.call &&
        !runs_script(own, tree, activities, context, place.site))
        place.call = context;
    return place;
}

void own_code_follow(struct own_code *own, const struct cct *tree,
                     const struct activities *activities) {
    array_extend(&own->of_file, names_count(&tree->scopes->names));
    array_extend(&own->of_module, names_count(&tree->scopes->names));
    for (uint32_t id = (uint32_t)own->of_scope.count; id < tree->scopes->list.count; id++)
        array_push(&own->of_scope, (uint8_t)origin_of_scope(own, tree, activities, id));
    if (own->of_context.count == 0) {
        own->program_library = find_program_library(own, tree);
        array_extend(&own->of_context, 1);
    }
    array_reserve(&own->of_context, cct_size(tree));
    for (uint32_t context = (uint32_t)own->of_context.count; context < cct_size(tree); context++) {
        struct own_context place = place_in_own_code(own, tree, activities, context);
        array_push(&own->of_context, place);
    }
}

void own_code_free(struct own_code *own) {
    array_free(&own->of_context);
    array_free(&own->of_scope);
    array_free(&own->of_file);
    array_free(&own->of_module);
}

uint32_t own_code_line(const struct own_code *own, const struct cct *tree, uint32_t context) {
    uint32_t frame = own_code_frame(own, context);
    for (uint32_t at = own_code_site(own, context); at != frame; at = cct_parent(tree, at)) {
        if (cct_scope(tree, at)->kind == SCOPE_LINE && context_is_own_code(own, at))
            return at;
    }
    return 0;
}
