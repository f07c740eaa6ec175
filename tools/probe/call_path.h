/* One thread's tree of call paths, and how recursion is kept from making it huge. */
#ifndef PROBE_CALL_PATH_H
#define PROBE_CALL_PATH_H

#include "callee.h"

struct call_path {
    struct trie_entry entry; /* the key is parent and callee */
    struct call_path *parent;
    callee *callee;
    uint32_t depth, distinct_callees; /* from the root to here */
    uint64_t callee_set;              /* a hash of those callees, whatever their order */
    struct hook_site *_Atomic sites;  /* a trie of the calls made from this path */
    _Atomic uint64_t ticks;
    struct snapshot_row *row; /* the writer's */
};

/* Zeroed, it is empty. */
struct call_paths {
    struct trie all; /* but the root; parents first */
    struct trie recursive_callees;
    struct trie folds;         /* the first path for each callee and set of callees */
    uint64_t recursive_frames; /* the depths, added up, of the paths that hold a callee twice */
};

/* The path that a call from `from` is counted in. NULL for want of memory. */
struct call_path *call_paths_extend(struct call_paths *paths, struct arena *arena,
                                    struct call_path *from, callee *called);

#endif
