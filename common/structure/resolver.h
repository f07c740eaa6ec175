/* Expands a scope of hpc-read into the scopes of the source around it, once for each address in
 * each set of the modules. It adds them to a table that it borrows, and must not move. */
#ifndef STRUCTURE_RESOLVER_H
#define STRUCTURE_RESOLVER_H

#include "structure/hpcstruct/groups.h"
#include "structure/modules.h"

struct resolver_options {
    struct module_options modules;
    struct string_list group_files;
};

/* Scope ids, outermost first; valid until the next expansion. There is at least one. */
struct expansion {
    const uint32_t *scopes;
    size_t count;
};

struct resolver {
    const struct resolver_options *options;
    struct scopes *scopes;
    struct modules modules;
    struct groups groups;
    ARRAY(uint32_t) shown_files; /* by the id of the name; 0 until looked for */
    ARRAY(struct known_expansions) sets;
    ARRAY(uint32_t) expanded;
    size_t expansion_start; /* of the one that is being made */
    struct chain chain;
    ARRAY(uint32_t) value_counts; /* by scope; the caller may count here, before it adds sites */
    ARRAY(struct site_request) unchecked; /* needed only if a structure file turns out stale */
};

/* Free the resolver after a failure too. */
bool resolver_init(struct resolver *resolver, const struct resolver_options *options,
                   struct scopes *scopes, struct error *error);
bool resolver_add_measurement(struct resolver *resolver, const char *directory,
                              struct error *error);

/* Starts work on the scope's module in the background. */
void resolver_prefetch(struct resolver *resolver, uint32_t scope);

/* For every scope that will be expanded in the current set, once all measurements have been
 * added. `callee` and `is_approximate` are as in a site. */
bool resolver_add_site(struct resolver *resolver, uint32_t scope, uint32_t callee,
                       bool is_approximate, struct error *error);

/* After the last site: reads the binaries; see modules_settle(). */
bool resolver_settle(struct resolver *resolver, struct error *error);

/* Once they are settled. */
bool resolver_expand(struct resolver *resolver, uint32_t scope, struct expansion *expansion,
                     struct error *error);

/* Frees what only makes further expansions quicker. */
void resolver_forget_expansions(struct resolver *resolver);

/* After the last expansion: gives the warnings that had to wait. */
bool resolver_finish(struct resolver *resolver, struct error *error);
void resolver_free(struct resolver *resolver);

#endif
