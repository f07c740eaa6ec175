#include "structure/modules.h"

#include "base/file.h"
#include "base/message.h"
#include "base/text.h"
#include "structure/gpu/gpu_source.h"

bool modules_init(struct modules *modules, const struct module_options *options,
                  struct names *names, struct error *error) {
    *modules = (struct modules){options, names, .rules.is_foreign = options->is_foreign};
    struct path_rules *rules = &modules->rules;
    modules->library = (struct library){rules, .workers = workers_create(options->jobs)};
    array_extend(&modules->sets, 1);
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
        array_push(&modules->sets, (struct module_set){.directory = kept});
    return true;
}

void modules_choose_set(struct modules *modules, const char *profile) {
    struct bytes directory = {(const uint8_t *)profile, (size_t)(path_base(profile) - profile)};
    directory.size -= directory.size > 0;
    modules->set = modules->sets.count - 1;
    while (modules->set && !bytes_are(directory, modules->sets.items[modules->set].directory))
        modules->set--;
    modules->rules.own_measurement = modules->sets.items[modules->set].directory;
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

/* Sets share a module if they have the same files for it. */
static struct module *module_with(struct modules *modules, uint32_t name,
                                  struct structure_module *structure) {
    const char *text = names_get(modules->names, name);
    char *path = binary_locate(text, &modules->rules);
    if (structure && path && path_is_in_measurement(text) && gpu_binary_outdoes(path, structure))
        structure = NULL;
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
    struct module_set *set = &modules->sets.items[modules->set];
    array_extend(&set->opened, (size_t)name + 1);
    set->opened.items[name] = module;
    return module;
}

bool module_find(struct module *module, uint32_t id, const struct scope *scope, struct chain *chain,
                 struct error *error) {
    chain->count = 0;
    return !module->source || module->source->find(module, id, scope, chain, error);
}

bool module_list_calls(struct module *module, struct module_calls *calls, struct error *error) {
    return !module->source || !module->source->list_calls ||
           module->source->list_calls(module, calls, error);
}

static bool find_in_structure(struct module *module, uint32_t id, const struct scope *scope,
                              struct chain *chain, struct error *error) {
    (void)id;
    if (scope->kind == SCOPE_INSTRUCTION)
        return hpcstruct_find_code(module->structure, scope->address, chain, error);
    hpcstruct_find_variable(module->structure, scope->address, chain);
    return true;
}

static bool check_structure(struct module *module, struct id_map *signal_frames, struct fit *fit,
                            struct error *error) {
    (void)signal_frames;
    pthread_mutex_lock(&module->structure->file->lock);
    bool done = fit_of_structure(&module->binary, module->structure, fit, error);
    pthread_mutex_unlock(&module->structure->file->lock);
    return done;
}

static bool list_structure_calls(struct module *module, struct module_calls *calls,
                                 struct error *error) {
    struct structure_module *structure = module->structure;
    if (!hpcstruct_parse_all(structure, error))
        return false;
    calls->are_known = structure->has_calls || structure->calls.count;
    calls->path = structure->file->path;
    for (size_t i = 0; i < structure->procedures.count; i++)
        array_push(&calls->entries, structure->procedures.items[i].entry);
    for (size_t i = 0; i < structure->calls.count; i++)
        array_push(&calls->edges, structure->calls.items[i]);
    return true;
}

const struct structure_source hpcstruct_source = {
    .find = find_in_structure, .check_fit = check_structure, .list_calls = list_structure_calls};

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
        free(module->positions.failure);
        free(module);
    }
    for (size_t i = 0; i < modules->sets.count; i++)
        array_free(&modules->sets.items[i].opened);
    for (size_t i = 0; i < modules->stores.count; i++)
        link_store_free(&modules->stores.items[i]);
    array_free(&modules->list);
    id_map_free(&modules->signal_frames);
    array_free(&modules->used_files);
    array_free(&modules->refused_files);
    array_free(&modules->stores);
    array_free(&modules->sets);
    array_free(&modules->by_name);
    path_rules_free(&modules->rules);
}

#define BY_ADDRESS "its cost is shown by address"

/* Files that hpcrun keeps in the measurement cannot have been rebuilt. */
static bool may_be_rebuilt(const struct module *module) {
    return !module_name_is_kernel(module->binary.module) &&
           !path_is_in_measurement(module->binary.module);
}

static void prepare_module(struct module *module, struct module_list *binaries) {
    module->source = module_has_structure(module) ? &hpcstruct_source : NULL;
    if ((!module->source || may_be_rebuilt(module)) && module->binary.path &&
        module->binary.sites.count)
        array_push(binaries, module);
}

static bool check_structure_of(void *modules, void *slot, size_t item, struct error *error) {
    (void)slot;
    struct module *module = ((struct modules *)modules)->list.items[item];
    return module->is_settled || !module->source || !may_be_rebuilt(module) ||
           module->source->check_fit(module, NULL, &module->structure_fit, error);
}

static void read_binaries(struct modules *modules, const struct module_list *binaries) {
    const struct module_options *options = modules->options;
    struct executable_options reading = {&modules->rules, options->dwarf_limit,
                                         options->skips_loops, (unsigned)modules->stores.count};
    binaries_read(binaries, &reading, modules->library.workers, modules->stores.items);
    for (size_t i = 0; i < binaries->count; i++) {
        const struct binary *binary = &binaries->items[i]->binary;
        for (size_t j = 0; j < binary->sites.count; j++) {
            if (binary->sites.items[j].is_in_signal_frame)
                id_map_number(&modules->signal_frames, binary->sites.items[j].scope, NULL);
        }
    }
}

static void list_file(struct modules *modules, const char *path, bool is_used) {
    struct buffer *list = is_used ? &modules->used_files : &modules->refused_files;
    char *text = text_copy(bytes_of_string(path));
    buffer_printf(list, "%s%s", list->count ? "\n" : "", text);
    free(text);
}

static const char *effect_of_refusal(const struct module *module) {
    return module->binary.sites.items[0].symbol ? "perf's names are shown, without lines"
                                                : BY_ADDRESS;
}

static void refuse_structure(struct module *module, const char *witness, struct fit fit) {
    message_warning("%s is not of the build that was measured: %zu of %zu sampled addresses do not "
                    "fit %s; %s. Measure again, or run hpcstruct on the measured binary and give "
                    "the result with -S",
                    module->structure->file->path, fit.misfits, fit.addresses, witness,
                    effect_of_refusal(module));
    module->structure = NULL;
    module->source = NULL;
}

/* A binary that was rebuilt after hpcstruct ran is no matter. */
static void judge_structure(struct modules *modules, struct module *module, struct fit binary_fit) {
    const char *path = module->structure->file->path;
    enum build_relation builds = fit_compare_builds(&module->binary);
    bool is_binary_right = binary_fit.addresses && binary_fit.misfits == 0;
    bool is_doubted = module->structure_fit.is_refuted;
    if (builds == BUILDS_SAME) {
        if (binary_fit.is_refuted && binary_fit.is_plain)
            refuse_structure(module, "the binary that it was made from", binary_fit);
    } else if (is_binary_right && (builds == BUILDS_DIFFER || is_doubted)) {
        message_warning("%s is of another build than %s, which fits the measurement and is used in "
                        "its place",
                        path, module->binary.path);
        module->structure = NULL;
        module->is_settled = false;
    } else if (is_doubted) {
        refuse_structure(module, "it", module->structure_fit);
    }
    module->has_mixes = builds != BUILDS_DIFFER && binary_fit.addresses && !binary_fit.is_refuted;
    list_file(modules, path, module->structure != NULL);
}

static void judge_binary(struct modules *modules, struct module *module, struct fit fit) {
    module->source = fit.is_refuted ? NULL : module->binary.source;
    module->has_mixes = !fit.is_refuted;
    if (fit.is_refuted)
        message_warning("%s is not the binary that was measured: %zu of %zu sampled addresses do "
                        "not fit its code; %s. Measure again, or give -R OLD=NEW with the path of "
                        "the measured one",
                        module->binary.path, fit.misfits, fit.addresses, effect_of_refusal(module));
    list_file(modules, module->binary.path, !fit.is_refuted);
}

static bool settle_module(struct modules *modules, struct module *module, struct error *error) {
    const struct binary *binary = &module->binary;
    struct fit fit = {0};
    module->is_settled = true;
    if (module->positions.failure)
        return fail(error, "%s", module->positions.failure);
    bool is_checked = may_be_rebuilt(module) && binary->source && binary->source->check_fit;
    if (is_checked && !binary->source->check_fit(module, &modules->signal_frames, &fit, error))
        return false;
    if (module->source) {
        if (may_be_rebuilt(module))
            judge_structure(modules, module, fit);
        return true;
    }
    module->source = binary->source;
    if (may_be_rebuilt(module) && binary->path)
        judge_binary(modules, module, fit);
    if (!module->source)
        return true;
    for (size_t i = 0; i < binary->warnings.count; i++)
        message_warning("%s", binary->warnings.items[i]);
    if (binary->shared_name)
        module->shown_name = names_add(modules->names, binary->shared_name);
    return true;
}

bool modules_settle(struct modules *modules, bool *is_complete, struct error *error) {
    enum {
        MOST_CHECKS_AHEAD = 64
    };
    static const struct ordered_work checks = {1, .make = check_structure_of};
    struct module_list binaries = {0};
    size_t count = modules->list.count;
    for (size_t i = 0; i < count; i++) {
        if (!modules->list.items[i]->is_settled)
            prepare_module(modules->list.items[i], &binaries);
    }
    bool done =
        ordered_run(&checks, modules, count, modules->library.workers, MOST_CHECKS_AHEAD, error);
    if (done)
        read_binaries(modules, &binaries);
    array_free(&binaries);
    *is_complete = true;
    for (size_t i = 0; done && i < modules->list.count; i++) {
        struct module *module = modules->list.items[i];
        done = module->is_settled || settle_module(modules, module, error);
        *is_complete &= module->is_settled;
    }
    return done;
}
