/* The calling context tree as the elements of experiment.xml, pruned and in document order. The
 * root comes first, so the `i` of an element is its position + 1. The list owns its items. */
#ifndef FORMAT_EXPERIMENT_WRITE_ELEMENTS_H
#define FORMAT_EXPERIMENT_WRITE_ELEMENTS_H

#include "format/experiment/write/profile_index.h"

/* The summaries of a context as each kind of element shows them. The struct owns its indexes and
 * borrows the profile index. */

/* Which part of its context's cost an element shows. */
enum share {
    SHARE_WHOLE,   /* inclusive and exclusive: PF, Pr, L */
    SHARE_THROUGH, /* inclusive only: C, the unnamed Pr, the root */
    SHARE_OWN,     /* as both, the cost that lies in no other element: S */
};

struct ordered_rows {
    const struct accumulator_table *table;
    uint32_t *rows;   /* ordered by context and metric */
    uint32_t *starts; /* by context, and one more */
};

struct element_summaries {
    const struct profile_index *index;
    struct ordered_rows summaries, own;
    /* By context: its exclusive cost takes in that of other elements, so its S cannot show it. */
    bool *encloses;
};

/* An accumulator with a sum but a count of 0 is one of which only the sum is known. */
struct shown_cost {
    uint32_t metric;
    const struct accumulator *parts[SUMMARY_PARTS]; /* NULL where there is no cost */
};

struct shown_costs {
    struct shown_cost *items; /* by rising metric */
    size_t count, capacity;
};

/* Completes the profile index's own costs. */
void element_summaries_init(struct element_summaries *costs, struct profile_index *index);
void element_summaries_free(struct element_summaries *costs);

/* Replaces the contents of `shown`, leaving out metrics that have no cost. */
void element_summaries_get(const struct element_summaries *costs, uint32_t context,
                           enum share share, struct shown_costs *shown);

/* Whether the context's own cost belongs to its frame and to no S. */
static inline bool cost_stays_on_frame(const struct profile_index *index, uint32_t context,
                                       uint32_t metric) {
    return !(index->marks.items[context] & CONTEXT_IS_STATEMENT) && context != CCT_ROOT &&
           metric_counts_frames(metrics_get(&index->dataset->metrics, metric));
}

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
