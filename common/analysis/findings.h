/* The answer to one question about a run: the rows of a view that matter, in order, with their
 * figures in the metric's own unit. A figure that does not exist is NaN. Findings own their list
 * and borrow the inquiry's names. */
#ifndef ANALYSIS_FINDINGS_H
#define ANALYSIS_FINDINGS_H

#include "analysis/units.h"
#include "analysis/view.h"

/* In the order of hpc-report --sort. */
enum sort_order {
    SORT_EXCLUSIVE,
    SORT_INCLUSIVE,
    SORT_NAME,
};

struct question {
    struct view_request view; /* in a flat view its pattern selects rows by name or file */
    enum sort_order sort;
    size_t most;      /* rows; 0 for all */
    unsigned depth;   /* of a tree; 0 for all */
    double threshold; /* percent of the total, or for callers of what they call */
    bool needs_source, needs_own_cost;
    bool is_hot_path;
    bool has_statistics; /* if the run has kept its values */
    bool is_imbalance;   /* ranks rows by their excess */
    enum across across;
};

struct figures {
    double sum, percent;
    double mean, stddev, min, max; /* over ranks or threads */
};

struct finding {
    struct place place;
    struct figures inclusive, exclusive;
    double calls;
    const char *metric;            /* of a variable's row */
    bool is_description;           /* that metric says what the variable is like */
    double excess, excess_percent; /* the greatest, or this unit's, cost above the mean */
    double rank, thread;           /* of the unit, or of the greatest */
    double threads, pid;
    const char *host, *program, *state;
};

struct findings {
    ARRAY(struct finding) list;
    size_t left_out; /* by the question's `most` */
    double total;
    double unit_mean; /* in a list of ranks or threads */
    size_t unit_count;
    bool is_across_ranks;
    bool omits_idle; /* a hot path does, unless no other thread has cost */
    struct view view;
};

/* Free the findings also after a failure. */
bool findings_make(struct findings *findings, struct inquiry *inquiry,
                   const struct question *question, struct error *error);
void findings_free(struct findings *findings);

#endif
