/* A map from dense keys to ids that takes room only around the keys in use. A zeroed one is empty,
 * and a key that was never set gives 0. */
#ifndef BASE_ID_PAGES_H
#define BASE_ID_PAGES_H

#include "base/memory.h"

#include <stdint.h>

enum {
    IDS_IN_A_PAGE = 256
};

struct id_pages {
    uint32_t **items; /* each is allocated when first touched */
    size_t count, capacity;
};

/* Where the key's id is kept, or NULL if its page is not there yet. */
static inline uint32_t *id_pages_find(const struct id_pages *pages, uint32_t key) {
    uint32_t *page = key / IDS_IN_A_PAGE < pages->count ? pages->items[key / IDS_IN_A_PAGE] : NULL;
    return page ? &page[key % IDS_IN_A_PAGE] : NULL;
}

static inline uint32_t id_pages_get(const struct id_pages *pages, uint32_t key) {
    const uint32_t *id = id_pages_find(pages, key);
    return id ? *id : 0;
}

NEVER_NULL uint32_t *id_pages_add(struct id_pages *pages, uint32_t key); /* a missing page */

/* Where the key's id is kept, which is 0 until the caller sets it. */
static inline uint32_t *id_pages_place(struct id_pages *pages, uint32_t key) {
    uint32_t *id = id_pages_find(pages, key);
    return id ? id : id_pages_add(pages, key);
}

void id_pages_free(struct id_pages *pages);

#endif
