/* A map from 64-bit keys to 32-bit ids, for ids in files that are neither small nor dense. A
 * zeroed map is empty, and a key that was never set gives 0. */
#ifndef BASE_ID_MAP_H
#define BASE_ID_MAP_H

#include "base/hash.h"
#include "base/memory.h"

struct id_map_entry {
    uint64_t key;
    uint32_t id;
};

struct id_map {
    struct hash_index index;
    ARRAY(struct id_map_entry) entries; /* in order of first use */
};

static inline uint64_t id_map_key(uint32_t first, uint32_t second) {
    return (uint64_t)first << 32 | second;
}

static inline struct hash_slot *id_map_slot(struct id_map *map, uint64_t key, uint32_t hash) {
    struct hash_slot *slot = hash_index_first(&map->index, hash);
    while (slot->id && (slot->hash != hash || map->entries.items[slot->id - 1].key != key))
        slot = hash_index_next(&map->index, slot);
    return slot;
}

static inline uint32_t id_map_get(struct id_map *map, uint64_t key) {
    uint32_t entry = id_map_slot(map, key, hash_pair(0, key))->id;
    return entry ? map->entries.items[entry - 1].id : 0;
}

/* Where the key's id is kept, 0 at first; valid until the next call. */
static inline uint32_t *id_map_place(struct id_map *map, uint64_t key) {
    uint32_t hash = hash_pair(0, key);
    struct hash_slot *slot = id_map_slot(map, key, hash);
    if (!slot->id) {
        array_push(&map->entries, (struct id_map_entry){key, 0});
        hash_index_fill(&map->index, slot, hash, (uint32_t)map->entries.count);
    }
    return &map->entries.items[slot->id - 1].id;
}

/* Numbers keys from 1 as they are first seen, in a map that serves nothing else. *is_new, if that
 * is not NULL, says whether this was the first time. */
static inline uint32_t id_map_number(struct id_map *map, uint64_t key, bool *is_new) {
    uint32_t *number = id_map_place(map, key);
    if (is_new)
        *is_new = *number == 0;
    if (*number == 0)
        *number = (uint32_t)map->entries.count;
    return *number;
}

static inline void id_map_clear(struct id_map *map) {
    hash_index_clear(&map->index);
    map->entries.count = 0;
}

static inline void id_map_free(struct id_map *map) {
    hash_index_free(&map->index);
    array_free(&map->entries);
}

#endif
