#include "table.h"

static uint64_t hash_key(struct bytes key) {
    uint64_t hash = key.size;
    for (size_t at = 0; at < key.size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, key.data + at, key.size - at < sizeof word ? key.size - at : sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15U;
    }
    return hash;
}

/* Returns the entry, and in *link the place where it hangs or would hang. */
static struct entry *search(struct table *table, struct bytes key, struct entry *_Atomic **link) {
    *link = &table->root;
    for (uint64_t hash = hash_key(key);; hash <<= TRIE_BITS) {
        struct entry *entry = **link;
        if (!entry || (entry->key_size == key.size && memcmp(entry->key, key.data, key.size) == 0))
            return entry;
        *link = &entry->branches[hash >> (64 - TRIE_BITS)];
    }
}

size_t table_count(const struct table *table) {
    size_t count = 0;
    for (const void *record = table_first(table); record; record = table_next(record))
        count++;
    return count;
}

void *table_find(struct table *table, struct bytes key) {
    struct entry *_Atomic *link;
    return search(table, key, &link);
}

void *table_intern(struct table *table, struct arena *arena, struct bytes key, const void *model,
                   size_t size) {
    struct entry *_Atomic *link;
    struct entry *entry = search(table, key, &link);
    if (entry || !(entry = arena_take(arena, size + key.size + 1)))
        return entry;
    memcpy(entry, model, size);
    entry->key = memcpy((char *)entry + size, key.data, key.size);
    entry->key_size = key.size;
    struct entry *_Atomic *end = table->last ? &table->last->next : &table->first;
    table->last = entry;
    *end = entry;
    *link = entry;
    return entry;
}
