/* The summaries of a context as each kind of element shows them. The struct owns its indexes and
 * borrows the profile index. */
#ifndef FORMAT_EXPERIMENT_ELEMENT_SUMMARIES_H
#define FORMAT_EXPERIMENT_ELEMENT_SUMMARIES_H

#include "format/experiment/profile_index.h"

/* Which part of its context's cost an element shows. */
enum share {
    SHARE_WHOLE,   /* inclusive and exclusive: PF, Pr, L */
    SHARE_THROUGH, /* inclusive only: C, the unnamed Pr, the root */
    SHARE_OWN,     /* as both, the cost that lies in no other element: S */
};

struct row_index {
    const struct accumulator_table *table;
    uint32_t *rows;   /* ordered by context and metric */
    uint32_t *starts; /* by context, and one more */
};

struct element_summaries {
    const struct profile_index *index;
    struct row_index summaries, own;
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

#endif
