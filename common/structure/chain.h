/* What any source of structure says about an address: the scopes around it, outermost first. The
 * strings belong to that source. */
#ifndef STRUCTURE_CHAIN_H
#define STRUCTURE_CHAIN_H

#include "cct/scope.h"

struct chain_link {
    enum scope_kind kind;
    enum relation relation;
    const char *name, *file; /* may be NULL */
    uint32_t line;
    uint64_t address;
    uint32_t id; /* small, and the same whenever the source gives this link; or 0 */
};

struct chain {
    struct chain_link *items;
    size_t count, capacity;
};

/* For sources that find the innermost scope first. */
static inline void chain_reverse(struct chain *chain) {
    for (size_t low = 0, high = chain->count; low + 1 < high; low++) {
        struct chain_link outer = chain->items[--high];
        chain->items[high] = chain->items[low];
        chain->items[low] = outer;
    }
}

#endif
