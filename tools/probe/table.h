/* Records found by a key of bytes, in a trie over the key's hash. Nothing ever moves or leaves, so
 * one thread may add while others, and signal handlers, search and walk without a lock. Records
 * begin with a `struct entry`, and live in the caller's arena. A zeroed table is empty. */
#ifndef PROBE_TABLE_H
#define PROBE_TABLE_H

#include "arena.h"
#include "base/bytes.h"

/* Each level of a trie takes this many bits from the top of the hash. */
enum {
    TRIE_BITS = 2,
    TRIE_WAYS = 1 << TRIE_BITS
};

struct entry {
    struct entry *_Atomic branches[TRIE_WAYS];
    struct entry *_Atomic next; /* in the order of addition */
    const char *key;            /* with a zero byte after it */
    size_t key_size;
};

struct table {
    struct entry *_Atomic root, *_Atomic first;
    struct entry *last;
};

#define KEY_OF(object) ((struct bytes){(const uint8_t *)&(object), sizeof(object)})

/* The first record, and the one after `record`; NULL at the end. */
static inline void *table_first(const struct table *table) {
    return table->first;
}

static inline void *table_next(const void *record) {
    return ((const struct entry *)record)->next;
}

/* Takes a walk. Other threads may go on adding, so a writer fixes the length of a list first. */
size_t table_count(const struct table *table);

void *table_find(struct table *table, struct bytes key);

/* The record with that key. If there is none it adds a copy of `model`, or returns NULL for want of
 * memory. */
void *table_intern(struct table *table, struct arena *arena, struct bytes key, const void *model,
                   size_t size);

#endif
