/* Sites: the addresses in a module that the profiles hold. All are collected before any binary is
 * read, so that only the sampled functions are analysed, side by side, and so that a binary which
 * was rebuilt is known as such before it has given a single name. */
#ifndef STRUCTURE_SITES_H
#define STRUCTURE_SITES_H

#include "structure/chain.h"
#include "structure/ranges.h"

/* What a binary has at the address of a site. */
enum landing {
    LANDING_UNKNOWN,
    LANDING_NO_CODE, /* no instructions, or only the padding between them */
    LANDING_INSIDE,  /* the middle of an instruction */
    LANDING_START,   /* the first byte of one that follows no call */
    LANDING_CALL,    /* the last byte of a call, the byte after it, or a function's entry */
};

/* How the target of a direct call stands to the function that was sampled below it. */
enum callee_fit {
    CALLEE_FITS, /* or nothing can be told */
    CALLEE_MISFITS,
    CALLEE_IS_TWIN, /* it misfits, and has the same shape: the two have changed places */
};

/* Where a structure file puts a site, to compare that file with the binary. */
struct site_statement {
    uint64_t entry;             /* of the procedure; 0 if that has no symbol */
    const struct range *ranges; /* of the statement, and of a few that follow it */
    uint32_t count;
    /* Whether the binary starts no instruction where they do, and no function at the entry. */
    bool is_displaced, has_displaced_neighbor, has_displaced_entry;
};

struct site {
    uint64_t address;
    uint32_t scope;  /* of hpc-read */
    uint32_t callee; /* for a call in a whole call path: the scope of one context below it; or 0 */
    uint64_t callee_address; /* of `callee`, if that is in the same module; or 0 */
    uint32_t values;         /* how many the profiles have there */
    bool is_variable, is_call;
    bool is_unchecked;   /* it is no part of those that a structure file is checked at */
    bool is_approximate; /* it stands for a few bytes around the address */
    bool is_unlocated;   /* it has a `symbol`, and the binary has not given the address of that */
    const char *symbol;  /* with an offset, from perf; or NULL. See structure/symbol_offsets.h */
    struct site_statement statement;

    /* What the binary says. */
    uint64_t function; /* the entry of the one around it, or 0 */
    enum landing landing;
    enum callee_fit callee_fit;
    const char *mix;          /* of the block around a sample, as in cct/block_mix.h; or NULL */
    struct link_store *store; /* NULL if it has no chain */
    uint32_t innermost;       /* link there */
    bool is_in_signal_frame;
};

/* Sites that lie side by side in an array of pointers. */
struct site_span {
    struct site **items;
    size_t count;
};

#endif
