/* Structure files (.hpcstruct, 4.6 to 4.9). A large file is only skimmed at first, and a procedure
 * is parsed when an address falls into it. A file owns its modules, and they own the strings that
 * their chains point to. Errors name the file and the line. */
#ifndef STRUCTURE_HPCSTRUCT_HPCSTRUCT_H
#define STRUCTURE_HPCSTRUCT_HPCSTRUCT_H

#include "base/file.h"
#include "structure/call_graph.h"
#include "structure/chain.h"
#include "structure/hpcstruct/xml_input.h"
#include "structure/ranges.h"

#include <pthread.h>

/* A P, L, A, S, C or V. Node 0 is none. name and file are ids of the module's names. */
struct structure_node {
    uint64_t address;
    uint32_t parent, name, file, line;
    uint8_t kind, relation;
    bool is_call;
};

/* Most procedures of a large file are never parsed, so these are allocated when they are needed. */
struct code_ranges {
    struct ranges statements; /* of S and C */
    struct ranges extents;    /* of P, where an old file gives more than the entry */
};

struct structure_procedure {
    struct bytes text; /* still to be parsed; empty afterwards */
    uint64_t entry;
    uint32_t file;
    struct code_ranges *code; /* NULL until it is parsed */
};

/* A stretch of addresses that only certain procedures have code in. */
struct structure_region {
    uint32_t first_claim, claim_count;
    struct code_ranges *code; /* NULL until it is settled */
};

struct structure_module {
    struct structure_file *file;
    const char *path;
    bool has_calls;
    bool lists_cpu_calls; /* a C for the CPU has been met */
    struct names names;
    ARRAY(struct structure_node) nodes;
    ARRAY(struct call_edge) calls; /* of the procedures parsed so far */
    ARRAY(struct structure_procedure) procedures;
    struct ranges variables;
    struct ranges claims; /* hold all of a procedure's ranges; id: the procedure */
    struct ranges region_ranges;
    ARRAY(struct structure_region) regions;
};

struct structure_file {
    pthread_mutex_t lock; /* for lookups from several threads, since one may parse a procedure */
    char *path;
    struct bytes text;
    bool is_discarded; /* the text's pages; procedures are then read from `source` */
    struct file_slice source;
    struct buffer procedure_text;
    ARRAY(struct structure_module *) modules;
    struct xml_input input;
};

/* The name of the first module, which the caller frees; NULL if the start does not give one. */
char *hpcstruct_first_module(struct bytes contents);

/* Whether more modules may follow the first. */
bool hpcstruct_has_several_modules(struct bytes contents);

/* `contents` must outlive the file. Free it after a failure too. */
bool hpcstruct_load(struct structure_file *file, const char *path, struct bytes contents,
                    struct error *error);
void hpcstruct_free(struct structure_file *file);

/* For contents that are a file's mapping: from now on they do not stay in memory. */
void hpcstruct_discard_text(struct structure_file *file);

static inline bool hpcstruct_is_empty(const struct structure_module *module) {
    return module->procedures.count == 0 && module->variables.count == 0;
}

/* The S or C around an address. The nodes are valid until the next lookup. */
struct structure_place {
    const struct structure_node *statement; /* NULL if there is none */
    const struct structure_node *procedure;
    const struct range *ranges; /* the one with the address, and those that follow it nearby */
    size_t range_count;
};

bool hpcstruct_find_place(struct structure_module *module, uint64_t address,
                          struct structure_place *place, struct error *error);

/* The chain is empty if nothing covers the address. */
bool hpcstruct_find_code(struct structure_module *module, uint64_t address, struct chain *chain,
                         struct error *error);
void hpcstruct_find_variable(const struct structure_module *module, uint64_t address,
                             struct chain *chain);

/* Parses every procedure that is left, in file order, so that `nodes` and `calls` are complete. */
bool hpcstruct_parse_all(struct structure_module *module, struct error *error);

#endif
