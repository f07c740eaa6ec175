#include "overlay/overlay_options.h"

#include "overlay/agent.h"

#include <ctype.h>

/* A bare number counts in K, as in hpcprof. */
static bool parse_size(const char *text, uint64_t *bytes) {
    static const char units[] = "KMGT";
    *bytes = UINT64_MAX;
    if (strcmp(text, "unlimited") == 0)
        return true;
    char *suffix;
    double number = strtod(text, &suffix);
    const char *unit = *suffix ? strchr(units, toupper((unsigned char)*suffix)) : units;
    if (!isdigit((unsigned char)*text) || !unit || strlen(suffix) > 1)
        return false;
    double size = number * (double)(UINT64_C(1) << 10 * (unit - units + 1));
    if (size < (double)UINT64_MAX)
        *bytes = (uint64_t)size;
    return true;
}

static bool check(struct flag_set *set, struct error *error) {
    struct overlay_options *options = (struct overlay_options *)set;
    struct module_options *modules = &options->resolver.modules;
    if (!parse_size(options->dwarf_size, &modules->dwarf_limit))
        return fail(error, "--dwarf-max-size takes N[KMGT] or unlimited, not '%s'",
                    options->dwarf_size);
    struct path_rules rules = {0};
    bool done = true;
    for (size_t i = 0; done && i < modules->replacements.count; i++)
        done = path_rules_add_replacement(&rules, modules->replacements.items[i], error);
    path_rules_free(&rules);
    return done;
}

void overlay_options_init(struct overlay_options *options) {
    options->runtime = RUNTIME_NONE;
    options->dwarf_size = "unlimited";
    const struct flag flags[] = {
        {'S', "structure", "FILE", FLAG_INPUTS, &options->resolver.modules.structure_files,
         "use this structure file"},
        {'I', "include", "DIR", FLAG_LIST, &options->resolver.modules.directories,
         "look for sources and binaries in DIR, or below DIR/+"},
        {'R', "replace-path", "OLD=NEW", FLAG_LIST, &options->resolver.modules.replacements,
         "replace this prefix of module and source paths"},
        {'G', "groups", "FILE", FLAG_INPUTS, &options->resolver.group_files,
         "put modules, files and procedures into the groups of this file"},
        {0, "agent", "pthread|cilk|mpi", FLAG_CHOICE, &options->runtime,
         "tell this runtime's overhead, or MPI's imbalance, from work"},
        {0, "foreign", NULL, FLAG_SWITCH, &options->resolver.modules.is_foreign,
         "look for no file outside the measurement directories"},
        {0, "ignore-structs", NULL, FLAG_SWITCH, &options->resolver.modules.ignores_structs,
         "do not use the measurement's structs directory"},
        {0, "no-loops", NULL, FLAG_SWITCH, &options->resolver.modules.skips_loops,
         "find no loops in modules without a structure file"},
        {0, "dwarf-max-size", "SIZE", FLAG_TEXT, &options->dwarf_size,
         "read no DWARF from a larger binary: N[KMGT] or unlimited (the default)"},
        {0},
    };
    flag_set_init(&options->flags, "hpc-overlay", flags, check);
}
