/* Records found by a key of bytes, in a trie over the key's hash. Nothing ever moves or leaves, so
 * one thread may add while others, and signal handlers, search and walk without a lock. Records
 * begin with a `struct trie_entry`, and live in the caller's arena. A zeroed trie is empty. */
#ifndef PROBE_TRIE_H
#define PROBE_TRIE_H

#include "arena.h"
#include "base/bytes.h"

/* Each level of a trie takes this many bits from the top of the hash. */
enum {
    TRIE_BITS = 2,
    TRIE_WAYS = 1 << TRIE_BITS
};

struct trie_entry {
    struct trie_entry *_Atomic branches[TRIE_WAYS];
    struct trie_entry *_Atomic next; /* in the order of addition */
    const char *key;                 /* with a zero byte after it */
    size_t key_size;
};

struct trie {
    struct trie_entry *_Atomic root, *_Atomic first;
    struct trie_entry *last;
};

#define KEY_OF(object) ((struct bytes){(const uint8_t *)&(object), sizeof(object)})

/* The first record, and the one after `record`; NULL at the end. */
static inline void *trie_first(const struct trie *trie) {
    return trie->first;
}

static inline void *trie_next(const void *record) {
    return ((const struct trie_entry *)record)->next;
}

/* Takes a walk. Other threads may go on adding, so a writer fixes the length of a list first. */
size_t trie_count(const struct trie *trie);

uint64_t trie_hash(struct bytes key);

void *trie_find(struct trie *trie, struct bytes key);

/* The record with that key. If there is none it adds a copy of `model`, or returns NULL for want of
 * memory. */
void *trie_intern(struct trie *trie, struct arena *arena, struct bytes key, const void *model,
                  size_t size);

#endif
