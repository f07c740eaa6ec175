#include "overlay/overlay_options.h"

#include "overlay/agent.h"

#include <ctype.h>

struct overlay_options overlay_options = {.runtime = RUNTIME_NONE};
static const char *dwarf_limit = "unlimited";

static const struct flag flags[] = {
    {'S', "structure", "FILE", FLAG_INPUTS, &overlay_options.resolver.modules.structure_files,
     "use this structure file"},
    {'I', "include", "DIR", FLAG_LIST, &overlay_options.resolver.modules.directories,
     "look for sources and binaries in DIR, or below DIR/+"},
    {'R', "replace-path", "OLD=NEW", FLAG_LIST, &overlay_options.resolver.modules.replacements,
     "replace this prefix of module and source paths"},
    {'G', "groups", "FILE", FLAG_INPUTS, &overlay_options.resolver.group_files,
     "put modules, files and procedures into the groups of this file"},
    {0, "agent", "pthread|cilk|mpi", FLAG_CHOICE, &overlay_options.runtime,
     "tell this runtime's overhead, or MPI's imbalance, from work"},
    {0, "foreign", NULL, FLAG_SWITCH, &overlay_options.resolver.modules.is_foreign,
     "look for no file outside the measurement directories"},
    {0, "ignore-structs", NULL, FLAG_SWITCH, &overlay_options.resolver.modules.ignores_structs,
     "do not use the measurement's structs directory"},
    {0, "no-loops", NULL, FLAG_SWITCH, &overlay_options.resolver.modules.skips_loops,
     "find no loops in modules without a structure file"},
    {0, "dwarf-max-size", "SIZE", FLAG_TEXT, &dwarf_limit,
     "read no DWARF from a larger binary: N[KMGT] or unlimited (the default)"},
    {0},
};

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

static bool check(struct error *error) {
    struct module_options *modules = &overlay_options.resolver.modules;
    if (!parse_size(dwarf_limit, &modules->dwarf_limit))
        return fail(error, "--dwarf-max-size takes N[KMGT] or unlimited, not '%s'", dwarf_limit);
    struct path_rules rules = {0};
    bool done = true;
    for (size_t i = 0; done && i < modules->replacements.count; i++)
        done = path_rules_add_replacement(&rules, modules->replacements.items[i], error);
    path_rules_free(&rules);
    return done;
}

struct flag_set overlay_flags = {.owner = "hpc-overlay", .flags = flags, .check = check};
