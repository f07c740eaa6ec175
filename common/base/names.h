/* Interned names: each distinct one is kept once, as valid text (base/text.h), and known by a
 * dense id. Id 0 is the empty name. A zeroed table is ready; it owns the text, which never moves.
 */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/buffer.h"
#include "base/hash.h"

struct names {
    ARRAY(struct bytes) texts; /* of id 1 and up */
    ARRAY(uint32_t) suffixes;  /* by id: the last that names_add_unique() tried */
    struct hash_index index;
    ARRAY(uint8_t *) pages;
    uint8_t *free_space;
    size_t free_size;
    struct buffer scratch;
};

uint32_t names_add_bytes(struct names *names, struct bytes bytes);

/* Adds a name that is new: if this one is taken, with the first free suffix of .1, .2 and so on. */
uint32_t names_add_unique(struct names *names, struct bytes bytes);

/* The id of valid text, or 0 if it is not there. */
uint32_t names_find(const struct names *names, const char *text);

/* Leaves the table empty, but the texts where they are until it is freed. */
void names_forget(struct names *names);
void names_free(struct names *names);

static inline uint32_t names_add(struct names *names, const char *text) {
    return names_add_bytes(names, bytes_of_string(text));
}

static inline const char *names_get(const struct names *names, uint32_t id) {
    return id ? (const char *)names->texts.items[id - 1].data : "";
}

/* One more than the greatest id. */
static inline size_t names_count(const struct names *names) {
    return names->texts.count + 1;
}

#endif
