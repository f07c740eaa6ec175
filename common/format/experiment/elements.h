/* The calling context tree as the elements of experiment.xml, pruned and in document order. The
 * root comes first, so the `i` of an element is its position + 1. The list owns its items. */
#ifndef FORMAT_EXPERIMENT_ELEMENTS_H
#define FORMAT_EXPERIMENT_ELEMENTS_H

#include "format/experiment/element_summaries.h"

struct element {
    uint32_t parent;
    uint32_t context; /* whose cost it shows */
    uint32_t place;   /* the context whose scope it shows: for a call, the caller's */
    uint8_t kind, share;
};

struct elements {
    struct element *items;
    size_t count, capacity;
};

void elements_build(struct elements *elements, const struct element_summaries *costs,
                    double prune_percent);

static inline bool element_is_traced(const struct element *element,
                                     const struct profile_index *index) {
    return element->kind == ELEMENT_STATEMENT &&
           index->marks.items[element->context] & CONTEXT_IS_TRACED;
}

/* Whether a scope of this kind is itself a procedure, as opposed to code that lies in one. */
static inline bool is_procedure_kind(enum scope_kind kind) {
    return kind == SCOPE_FUNCTION || kind == SCOPE_ENTRY || kind == SCOPE_PLACEHOLDER ||
           kind == SCOPE_VARIABLE || kind == SCOPE_UNKNOWN;
}

#endif
