#include "trie.h"

uint64_t trie_hash(struct bytes key) {
    uint64_t hash = key.size;
    for (size_t at = 0; at < key.size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, key.data + at, key.size - at < sizeof word ? key.size - at : sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15U;
    }
    return hash;
}

/* Returns the entry, and in *link the place where it hangs or would hang. */
static struct trie_entry *search(struct trie *trie, struct bytes key,
                                 struct trie_entry *_Atomic **link) {
    *link = &trie->root;
    for (uint64_t hash = trie_hash(key);; hash <<= TRIE_BITS) {
        struct trie_entry *entry = **link;
        if (!entry || (entry->key_size == key.size && memcmp(entry->key, key.data, key.size) == 0))
            return entry;
        *link = &entry->branches[hash >> (64 - TRIE_BITS)];
    }
}

size_t trie_count(const struct trie *trie) {
    size_t count = 0;
    for (const void *record = trie_first(trie); record; record = trie_next(record))
        count++;
    return count;
}

void *trie_find(struct trie *trie, struct bytes key) {
    struct trie_entry *_Atomic *link;
    return search(trie, key, &link);
}

void *trie_intern(struct trie *trie, struct arena *arena, struct bytes key, const void *model,
                  size_t size) {
    struct trie_entry *_Atomic *link;
    struct trie_entry *entry = search(trie, key, &link);
    if (entry || !(entry = arena_take(arena, size + key.size + 1)))
        return entry;
    memcpy(entry, model, size);
    entry->key = memcpy((char *)entry + size, key.data, key.size);
    entry->key_size = key.size;
    struct trie_entry *_Atomic *end = trie->last ? &trie->last->next : &trie->first;
    trie->last = entry;
    *end = entry;
    *link = entry;
    return entry;
}
