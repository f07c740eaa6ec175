/* Expands a scope of hpc-read into the scopes of the source around it, asking each module's source
 * of structure once for each address. It adds them to a table that it borrows. */
#ifndef STRUCTURE_RESOLVER_H
#define STRUCTURE_RESOLVER_H

#include "structure/library.h"

struct resolver_options {
    struct string_list structure_files, group_files, directories, replacements;
    bool is_foreign, ignores_structs;
    uint64_t dwarf_limit; /* in bytes */
    unsigned jobs;
};

/* Scope ids, outermost first; valid until the next expansion. There is at least one. */
struct expansion {
    const uint32_t *scopes;
    size_t count;
};

struct resolver;

struct resolver *resolver_create(const struct resolver_options *options, struct scopes *scopes,
                                 struct error *error);
bool resolver_add_measurement(struct resolver *resolver, const char *directory,
                              struct error *error);

/* Says which file the coming scopes are from. Two measurements can each have a list of kernel
 * symbols under one name, and after a reboot those differ. */
void resolver_note_profile(struct resolver *resolver, const char *path);

/* Starts work on the scope's module in the background. */
void resolver_prefetch(struct resolver *resolver, uint32_t scope);

bool resolver_expand(struct resolver *resolver, uint32_t scope, struct expansion *expansion,
                     struct error *error);

/* The structure file's part for the module of that name, or NULL. */
bool resolver_find_structure(struct resolver *resolver, uint32_t module,
                             struct structure_module **structure, struct error *error);

/* Whether a scope of the module was expanded, and its binary was needed but not found. */
bool resolver_is_missing(const struct resolver *resolver, uint32_t module);

/* After the last expansion: gives the warnings that had to wait. */
bool resolver_finish(struct resolver *resolver, struct error *error);
void resolver_free(struct resolver *resolver);

#endif
