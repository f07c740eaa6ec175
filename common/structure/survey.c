#include "structure/survey.h"

#include "base/message.h"
#include "structure/fit.h"

#define MISFIT_EFFECT "its cost is shown by address"

static void read_binaries(struct modules *modules, const struct binary_list *binaries) {
    const struct module_options *options = modules->options;
    struct executable_options reading = {&modules->rules, options->dwarf_limit,
                                         options->skips_loops, (unsigned)modules->stores.count};
    binaries_read(binaries, &reading, modules->library.workers, modules->stores.items);
}

/* Files that hpcrun keeps in the measurement cannot have been rebuilt. */
static bool may_be_rebuilt(const struct modules *modules, const struct module *module) {
    return !module->binary.is_kernel &&
           !path_is_in_measurement(names_get(modules->names, module->name));
}

static void drop_structure(struct module *module, const char *cause, struct fit fit) {
    message_warning("%s is not of the build that was measured: %zu of %zu sampled addresses do not "
                    "fit %s; " MISFIT_EFFECT ". Measure again, or run hpcstruct on the measured "
                    "binary and give the result with -S",
                    module->structure->file->path, fit.misfits, fit.addresses, cause);
    module->structure = NULL;
    module->is_refused = true;
}

static bool prepare_module(struct modules *modules, struct module *module,
                           struct binary_list *binaries, struct error *error) {
    struct binary *binary = &module->binary;
    binary->only_checks = module_has_structure(module);
    if (module->is_refused || (binary->only_checks && !may_be_rebuilt(modules, module)))
        return true;
    if (binary->only_checks &&
        !fit_of_structure(binary, module->structure, &module->structure_fit, error))
        return false;
    if (binary->path && binary->sites.count)
        array_push(binaries, binary);
    return true;
}

static void list_signal_frames(const struct binary_list *binaries, struct id_map *scopes) {
    for (size_t i = 0; i < binaries->count; i++) {
        const struct binary *binary = binaries->items[i];
        for (size_t j = 0; j < binary->sites.count; j++) {
            if (binary->sites.items[j].is_in_signal_frame)
                id_map_number(scopes, binary->sites.items[j].scope, NULL);
        }
    }
}

/* A binary that was rebuilt after hpcstruct ran is no matter. Returns whether the binary must give
 * the names after all. */
static bool judge_structure(struct module *module, struct fit binary_fit) {
    enum build_relation builds = fit_compare_builds(&module->binary);
    bool is_binary_right = binary_fit.addresses && binary_fit.misfits == 0;
    if (binary_fit.is_refuted && builds == BUILDS_SAME) {
        drop_structure(module, "the binary that it was made from", binary_fit);
    } else if (is_binary_right && builds != BUILDS_SAME &&
               (builds == BUILDS_DIFFER || module->structure_fit.is_refuted)) {
        message_warning("%s is of another build than %s, which fits the measurement and is used "
                        "in its place",
                        module->structure->file->path, module->binary.path);
        module->structure = NULL;
        return true;
    } else if (module->structure_fit.is_refuted && !(is_binary_right && builds == BUILDS_SAME)) {
        drop_structure(module, "it", module->structure_fit);
    }
    return false;
}

static void judge_binary(struct module *module, struct fit fit) {
    module->is_refused = fit.is_refuted;
    if (fit.is_refuted)
        message_warning("%s is not the binary that was measured: %zu of %zu sampled addresses do "
                        "not fit its code; %s. Measure again, or give -R OLD=NEW "
                        "with the path of the measured one",
                        module->binary.path, fit.misfits, fit.addresses,
                        module->binary.sites.items[0].symbol
                            ? "perf's names are shown, without lines"
                            : MISFIT_EFFECT);
}

/* Lists the binaries that were only checked, and must now be read in full. */
static void judge_modules(struct modules *modules, struct binary_list *binaries) {
    struct id_map signal_frames = {0};
    list_signal_frames(binaries, &signal_frames);
    binaries->count = 0;
    for (size_t i = 0; i < modules->list.count; i++) {
        struct module *module = modules->list.items[i];
        if (module->is_refused || !may_be_rebuilt(modules, module))
            continue;
        struct fit fit = fit_of_binary(&module->binary, &signal_frames);
        if (!module->binary.only_checks) {
            judge_binary(module, fit);
        } else if (judge_structure(module, fit)) {
            module->binary.only_checks = false;
            array_push(binaries, &module->binary);
        }
    }
    id_map_free(&signal_frames);
}

static void finish_module(struct modules *modules, struct module *module) {
    const struct binary *binary = &module->binary;
    if (binary->only_checks || module->is_refused)
        return;
    for (size_t i = 0; i < binary->warnings.count; i++)
        message_warning("%s", binary->warnings.items[i]);
    if (binary->shared_name)
        module->shown_name = names_add(modules->names, binary->shared_name);
}

bool modules_survey(struct modules *modules, struct error *error) {
    struct binary_list binaries = {0};
    bool done = true;
    for (size_t i = 0; done && i < modules->list.count; i++)
        done = prepare_module(modules, modules->list.items[i], &binaries, error);
    if (done) {
        read_binaries(modules, &binaries);
        judge_modules(modules, &binaries);
        read_binaries(modules, &binaries);
    }
    for (size_t i = 0; done && i < modules->list.count; i++)
        finish_module(modules, modules->list.items[i]);
    array_free(&binaries);
    return done;
}
