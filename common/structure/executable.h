/* Answers the sites of an ELF executable or library from its symbols, unwind table, DWARF and
 * machine code. The work comes in steps, each made of items that may run side by side, so that one
 * large binary keeps as many threads busy as many small ones do. */
#ifndef STRUCTURE_EXECUTABLE_H
#define STRUCTURE_EXECUTABLE_H

#include "structure/code/blocks.h"
#include "structure/dwarf/source_files.h"
#include "structure/paths.h"
#include "structure/scopes/function_scopes.h"

struct executable_options {
    const struct path_rules *rules;
    uint64_t dwarf_limit; /* of the bytes in a binary and its debug file together */
    bool skips_loops;
    unsigned worker_count;
};

/* What the items on one worker share. Zeroed, with its three pointers set, it is ready. */
struct site_worker {
    unsigned number;
    struct source_files files;
    struct scope_builder builder;
    struct code code, other_code;
    struct blocks blocks;
    struct buffer text;
};

void site_worker_free(struct site_worker *worker);

struct executable_request {
    const char *path;
    struct site *sites;
    size_t site_count;
    bool wants_chains; /* or else only where the sites land, to check a structure file */
    struct string_list *warnings;
    struct position_finder positions; /* of that file */
    const char *name; /* for code without a source file; needed only while it is opened */
    bool is_certain;  /* it is the measured one, so the callees of its sites need no check */
};

struct executable;

/* Borrows the options and all that the request points to. NULL if the file cannot be used. */
struct executable *executable_open(struct executable_request request,
                                   const struct executable_options *options,
                                   struct site_worker *worker, struct error *error);

struct executable_step {
    size_t (*count_items)(const struct executable *executable);
    void (*run_item)(struct executable *executable, size_t item, struct site_worker *worker);
};

/* In order, up to one that is zeroed. The last one frees the executable. */
extern const struct executable_step executable_steps[];

#endif
