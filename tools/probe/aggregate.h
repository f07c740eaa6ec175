/* The process's events, and its aggregates: data objects with a counter for each event. Records
 * last as long as the process, and may be walked while other threads add to them. */
#ifndef PROBE_AGGREGATE_H
#define PROBE_AGGREGATE_H

#include "trie.h"

struct counted_event {
    struct trie_entry entry; /* the key is its name */
    int id;
};

struct event_counter {
    struct trie_entry entry;
    int event;
    _Atomic uint64_t count;
};

enum {
    AGGREGATE_NAMES = 3
};

struct aggregate {
    struct trie_entry entry;
    const char *names[AGGREGATE_NAMES]; /* container, type and variable */
    uint64_t elements, dimension, size;
    struct trie counters;
};

/* Both in the order of registration, which for events is that of their ids. */
extern struct trie events, aggregates;

/* Whether the program has registered an event or an aggregate. */
bool aggregates_are_used(void);

/* Sets every counter to zero. */
void aggregates_restart(void);

#endif
