/* The contexts that a view is made of: those with cost, and all above them. The list owns its
 * array. */
#ifndef ANALYSIS_VISITS_H
#define ANALYSIS_VISITS_H

#include "cct/cct.h"

struct visit {
    uint32_t context;
    uint32_t end; /* the position after its last descendant */
    bool has_own_cost;
};

/* Parents come before children, and each subtree is in one piece. */
struct visits {
    struct visit *items;
    size_t count;
};

/* `has_own_cost` is indexed by context. NULL takes every context to have cost, as traces need. */
struct visits visits_list(const struct cct *tree, const bool *has_own_cost);

static inline void visits_free(struct visits *visits) {
    free(visits->items);
    *visits = (struct visits){0};
}

#endif
