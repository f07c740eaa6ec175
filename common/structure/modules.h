/* Which source of structure describes each module: a structure file, or else the module's own file.
 * Two measurements can hold different files for one name, as when the program was rebuilt between
 * them. The later then gets a set of its own; all others share set 0. The table owns the sources,
 * borrows the names, and must not move. */
#ifndef STRUCTURE_MODULES_H
#define STRUCTURE_MODULES_H

#include "structure/fit.h"
#include "structure/hpcstruct/library.h"
#include "structure/hpcstruct/positions.h"
#include "structure/source.h"

struct module_options {
    struct string_list structure_files, directories, replacements;
    bool is_foreign, ignores_structs, skips_loops;
    uint64_t dwarf_limit; /* in bytes */
    unsigned jobs;
};

struct module {
    uint32_t name;
    uint32_t shown_name; /* after the replacements */
    bool is_missing;     /* it needs its binary, which should be there and is not */
    bool is_settled;     /* by modules_settle() */
    const struct structure_source *source; /* that gives its chains, once it is settled. NULL if it
                                              has no file, or only those of another build */
    struct structure_module *structure;
    struct fit structure_fit;
    struct structure_positions positions; /* in that, while the binary is read */
    size_t unchecked_sites;               /* how many of the binary's */
    bool has_mixes;                       /* its binary fits, so the mixes of its sites hold */
    struct binary binary;                 /* gives the chains if the structure is absent or empty */
    struct module *previous;              /* of the same name, in another set */
    ARRAY(uint32_t) link_scopes;          /* for the caller: by the id of a link in a chain */
};

struct module_name {
    bool is_prefetched;
    struct module *last;
};

struct module_set {
    char *directory;
    ARRAY(struct module *) opened; /* by the id of the name */
};

struct modules {
    const struct module_options *options;
    struct names *names;
    struct path_rules rules;
    struct library library;
    ARRAY(struct module_name) by_name;
    ARRAY(struct module_set) sets;
    size_t set;                              /* the current one */
    struct buffer used_files, refused_files; /* as in a struct measurement */
    struct id_map signal_frames;             /* the scopes that lie in them */
    ARRAY(struct module *) list;
    ARRAY(struct link_store) stores; /* one for each job */
};

/* Free the table after a failure too. */
bool modules_init(struct modules *modules, const struct module_options *options,
                  struct names *names, struct error *error);

bool modules_add_measurement(struct modules *modules, const char *directory, struct error *error);

/* Takes the set of the measurement that holds the profile at that path. */
void modules_choose_set(struct modules *modules, const char *profile);

/* Starts to load the module's structure file in the background. */
void modules_prefetch(struct modules *modules, uint32_t name);

/* Finds the module's files, once all measurements have been added. NULL after an error. */
struct module *modules_open(struct modules *modules, uint32_t name, struct error *error);

/* NULL if it has not been opened in this set. */
static inline struct module *modules_get(const struct modules *modules, uint32_t name) {
    const struct module_set *set = &modules->sets.items[modules->set];
    return name < set->opened.count ? set->opened.items[name] : NULL;
}

/* hpcstruct leaves a module empty if it cannot analyse the binary. */
static inline bool module_has_structure(const struct module *module) {
    return module->structure && !hpcstruct_is_empty(module->structure);
}

/* After modules_settle(): the chain around an instruction or a variable, whose scope has that id;
 * empty if nothing covers it. */
bool module_find(struct module *module, uint32_t id, const struct scope *scope, struct chain *chain,
                 struct error *error);

/* Leaves the calls unknown if its source does not tell them. */
bool module_list_calls(struct module *module, struct module_calls *calls, struct error *error);

/* After the last lookup: gives the warnings that had to wait. */
bool modules_finish(struct modules *modules, struct error *error);
void modules_free(struct modules *modules);

/* Reads the binaries of all modules at once, when their sites are known, and settles for each
 * module what may name its code: its structure file, its binary, or nothing. */

/* Warns of each file that cannot be used, or that is of another build than the measured one. If a
 * binary must take the place of a structure file, the modules are not all settled: add the sites
 * that were not worth checking, and repeat it. */
bool modules_settle(struct modules *modules, bool *is_complete, struct error *error);

#endif
