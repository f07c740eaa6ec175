/* Hashing, and the open-addressing index behind every table that interns things. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/bytes.h"

/* XXH3, 64 bits: the same on every machine and in every release, so it may be stored. */
uint64_t hash_bytes(struct bytes bytes, uint64_t seed);

static inline uint32_t hash_pair(uint64_t first, uint64_t second) {
    uint64_t mixed = (first * 0x9e3779b97f4a7c15U + second) * 0xd6e8feb86659fd93U;
    return (uint32_t)(((mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15U) >> 32);
}

/* Maps hashes to the non-zero ids of things that the owner keeps in an array of its own. A zeroed
 * index is empty. To intern:
 *
 *     struct hash_slot *slot = hash_index_first(index, hash);
 *     for (; slot->id; slot = hash_index_next(index, slot))
 *         if (slot->hash == hash && equal(things[slot->id], thing))
 *             return slot->id;
 *     hash_index_fill(index, slot, hash, new_id);
 */
struct hash_slot {
    uint32_t hash, id;
};

struct hash_index {
    struct hash_slot *slots;
    size_t size, used;
};

void hash_index_grow(struct hash_index *index);
void hash_index_clear(struct hash_index *index);
void hash_index_free(struct hash_index *index);

static inline void hash_index_make_room(struct hash_index *index) {
    if (index->used * 2 >= index->size)
        hash_index_grow(index);
}

/* Where a search starts, in an index that has slots. */
static inline struct hash_slot *hash_index_home(const struct hash_index *index, uint32_t hash) {
    return &index->slots[hash & (index->size - 1)];
}

static inline struct hash_slot *hash_index_first(struct hash_index *index, uint32_t hash) {
    hash_index_make_room(index);
    return hash_index_home(index, hash);
}

static inline struct hash_slot *hash_index_next(const struct hash_index *index,
                                                const struct hash_slot *slot) {
    return &index->slots[(size_t)(slot + 1 - index->slots) & (index->size - 1)];
}

static inline void hash_index_fill(struct hash_index *index, struct hash_slot *slot, uint32_t hash,
                                   uint32_t id) {
    *slot = (struct hash_slot){hash, id};
    index->used++;
}

#endif
