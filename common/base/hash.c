#include "base/hash.h"

#include "base/memory.h"

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

uint64_t hash_bytes(struct bytes bytes, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

void hash_index_grow(struct hash_index *index) {
    struct hash_index grown = {.size = MAX(index->size * 2, 64), .used = index->used};
    grown.slots = reallocate(NULL, grown.size, sizeof *grown.slots);
    memset(grown.slots, 0, grown.size * sizeof *grown.slots);
    for (size_t i = 0; i < index->size; i++) {
        if (!index->slots[i].id)
            continue;
        struct hash_slot *slot = hash_index_home(&grown, index->slots[i].hash);
        while (slot->id)
            slot = hash_index_next(&grown, slot);
        *slot = index->slots[i];
    }
    free(index->slots);
    *index = grown;
}

void hash_index_clear(struct hash_index *index) {
    /* One large use must not make every later clearing cost as much. */
    if (index->size > 16 * index->used + 4096)
        hash_index_free(index);
    else if (index->used)
        memset(index->slots, 0, index->size * sizeof *index->slots);
    index->used = 0;
}

void hash_index_free(struct hash_index *index) {
    free(index->slots);
    *index = (struct hash_index){0};
}
