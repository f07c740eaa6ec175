#include "structure/survey.h"

#include "base/message.h"
#include "base/text.h"

#define BY_ADDRESS "its cost is shown by address"

/* Files that hpcrun keeps in the measurement cannot have been rebuilt. */
static bool may_be_rebuilt(const struct modules *modules, const struct module *module) {
    return !module->binary.is_kernel &&
           !path_is_in_measurement(names_get(modules->names, module->name));
}

static bool prepare_module(struct modules *modules, struct module *module,
                           struct binary_list *binaries, struct error *error) {
    struct binary *binary = &module->binary;
    binary->only_checks = module_has_structure(module);
    if (binary->only_checks && !may_be_rebuilt(modules, module))
        return true;
    if (binary->path && binary->sites.count)
        array_push(binaries, binary);
    return !binary->only_checks ||
           fit_of_structure(binary, module->structure, &module->structure_fit, error);
}

static void read_binaries(struct modules *modules, const struct binary_list *binaries) {
    const struct module_options *options = modules->options;
    struct executable_options reading = {&modules->rules, options->dwarf_limit,
                                         options->skips_loops, (unsigned)modules->stores.count};
    binaries_read(binaries, &reading, modules->library.workers, modules->stores.items);
    for (size_t i = 0; i < binaries->count; i++) {
        const struct binary *binary = binaries->items[i];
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
    module->is_refused = true;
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
    list_file(modules, path, module->structure != NULL);
}

static void judge_binary(struct modules *modules, struct module *module, struct fit fit) {
    module->is_refused = fit.is_refuted;
    if (fit.is_refuted)
        message_warning("%s is not the binary that was measured: %zu of %zu sampled addresses do "
                        "not fit its code; %s. Measure again, or give -R OLD=NEW with the path of "
                        "the measured one",
                        module->binary.path, fit.misfits, fit.addresses, effect_of_refusal(module));
    list_file(modules, module->binary.path, !fit.is_refuted);
}

static void settle_module(struct modules *modules, struct module *module) {
    const struct binary *binary = &module->binary;
    module->is_settled = true;
    if (may_be_rebuilt(modules, module)) {
        struct fit fit = fit_of_binary(binary, &modules->signal_frames);
        if (binary->only_checks)
            judge_structure(modules, module, fit);
        else if (binary->path)
            judge_binary(modules, module, fit);
    }
    if (binary->only_checks || module->is_refused)
        return;
    for (size_t i = 0; i < binary->warnings.count; i++)
        message_warning("%s", binary->warnings.items[i]);
    if (binary->shared_name)
        module->shown_name = names_add(modules->names, binary->shared_name);
}

bool modules_survey(struct modules *modules, bool *is_complete, struct error *error) {
    struct binary_list binaries = {0};
    bool done = true;
    for (size_t i = 0; done && i < modules->list.count; i++) {
        struct module *module = modules->list.items[i];
        done = module->is_settled || prepare_module(modules, module, &binaries, error);
    }
    if (done)
        read_binaries(modules, &binaries);
    array_free(&binaries);
    *is_complete = true;
    for (size_t i = 0; done && i < modules->list.count; i++) {
        struct module *module = modules->list.items[i];
        if (!module->is_settled)
            settle_module(modules, module);
        *is_complete &= module->is_settled;
    }
    return done;
}
