/* A thread's profile at one moment, as the rows of a TAU file: a tree of call paths, and a flat row
 * for each name. Paths with the same names are merged. The thread may be running meanwhile. */
#ifndef PROBE_SNAPSHOT_H
#define PROBE_SNAPSHOT_H

#include "recorder.h"

struct snapshot_row {
    struct trie_entry entry;
    const char *label;
    uint64_t calls, child_calls;
    uint64_t exclusive, inclusive; /* nanoseconds */
    struct snapshot_row *flat;     /* NULL in flat rows and the root */
    struct snapshot_row *parent, *older;
    bool is_used;                /* or else it is left over from before a fork */
    struct snapshot_row *toward; /* scratch, for walking down a path */
};

struct snapshot {
    struct snapshot_row root;         /* its times are whole microseconds */
    struct trie flat_rows, path_rows; /* parents first */
    struct snapshot_row *newest;
    struct arena arena;
};

/* Fills a zeroed snapshot, whose arena the caller releases. Open frames count until `now`. Returns
 * false for want of memory. */
bool snapshot_take(struct snapshot *snapshot, struct recorder *recorder, uint64_t now);

#endif
