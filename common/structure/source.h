/* A source of structure tells the scopes around the addresses of a module. It is a structure file,
 * or else the module's own file, whose kind is found in the list in structure/binary.c. */
#ifndef STRUCTURE_SOURCE_H
#define STRUCTURE_SOURCE_H

#include "structure/call_graph.h"
#include "structure/executable.h"

struct module;
struct fit;

/* A module's file, open on one of the workers. */
struct source_reading {
    struct module *module;
    struct bytes contents;
    const struct executable_options *options;
    struct site_worker *worker;
    struct executable *executable; /* set by a source that goes on in executable_steps */
};

struct structure_source {
    /* These two are for a module's own file. The second answers the module's sites, or begins to.
     */
    bool (*claims)(const char *module, struct bytes contents);
    bool (*read)(struct source_reading *reading, struct error *error);

    /* Fills an empty chain for the instruction or variable whose scope has that id, or leaves it
     * empty if nothing covers that. */
    bool (*find)(struct module *module, uint32_t id, const struct scope *scope, struct chain *chain,
                 struct error *error);

    /* Whether it is of the build that was measured. NULL if it cannot be of another. */
    bool (*check_fit)(struct module *module, struct id_map *signal_frames, struct fit *fit,
                      struct error *error);

    /* The calls within a GPU binary. May be NULL. */
    bool (*list_calls)(struct module *module, struct module_calls *calls, struct error *error);

    bool replaces_instruction; /* its chains stand for the instruction, rather than around it */
    const char *loss;          /* what a fault in it costs the user, if not all names */
};

extern const struct structure_source hpcstruct_source, kernel_source, logical_source,
    executable_source;

/* The `find` of every source that has answered sites. */
bool find_answered_site(struct module *module, uint32_t id, const struct scope *scope,
                        struct chain *chain, struct error *error);

#endif
