/* The summaries of a context as each kind of element shows them. The struct owns its indexes and
 * borrows the survey. */
#ifndef FORMAT_EXPERIMENT_COSTS_H
#define FORMAT_EXPERIMENT_COSTS_H

#include "format/experiment/survey.h"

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

struct costs {
    const struct survey *survey;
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

/* Completes the survey's own costs. */
void costs_init(struct costs *costs, struct survey *survey);
void costs_free(struct costs *costs);

/* Replaces the contents of `shown`, leaving out metrics that have no cost. */
void costs_get(const struct costs *costs, uint32_t context, enum share share,
               struct shown_costs *shown);

/* Whether the context's own cost belongs to its frame and to no S. */
static inline bool cost_stays_on_frame(const struct survey *survey, uint32_t context,
                                       uint32_t metric) {
    return !(survey->marks.items[context] & CONTEXT_IS_STATEMENT) && context != CCT_ROOT &&
           metric_counts_frames(metrics_get(&survey->dataset->metrics, metric));
}

#endif
