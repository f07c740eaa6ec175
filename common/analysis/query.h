/* A query about a run, and its result: the rows of a view that matter, in order, with their figures
 * in the leading metric's own unit. A figure that does not exist is NaN. A result owns its parts
 * and borrows the run's names. */
#ifndef ANALYSIS_QUERY_H
#define ANALYSIS_QUERY_H

#include "analysis/row_mix.h"
#include "analysis/tally.h"

/* In the order of hpc-report --sort. */
enum sort_order {
    SORT_EXCLUSIVE,
    SORT_INCLUSIVE,
    SORT_NAME,
};

struct query {
    struct view_request view; /* in a flat view its pattern selects rows by name or file */
    enum sort_order sort;
    size_t most;      /* rows; 0 for all */
    unsigned depth;   /* of a tree; 0 for all */
    double threshold; /* percent of the total, or for callers of what they call */
    bool needs_source, needs_own_cost;
    bool is_hot_path;
    bool has_statistics; /* if the run has kept its values */
    bool is_imbalance;   /* ranks rows by their excess */
    bool is_by_set;      /* splits each row into one for each rank or thread with cost there */
    enum across across;
    double whole; /* what percentages are of, unless 0; otherwise the costs' own total */
};

struct figures {
    double sum, percent;
    double mean, stddev, min, max; /* over ranks or threads */
};

struct result_row {
    struct place place;
    uint32_t key; /* in the result's sums: its row of the view, or its set of threads */
    struct figures inclusive, exclusive;
    double calls;
    bool enters_mpi;               /* in a tree */
    const char *metric;            /* of a variable's row */
    bool is_description;           /* that metric says what the variable is like */
    double excess, excess_percent; /* the greatest, or this set's, cost above the mean */

    /* Of a function or a loop: its instructions, and the same in words. */
    struct row_mix mix;
    const char *vectors, *remark, *vector_kind;

    /* Of this set of threads, or of the greatest. */
    double rank, thread, threads, pid;
    const char *run, *host, *program, *state;
};

struct result {
    ARRAY(struct result_row) rows;
    size_t left_out; /* by the query's `most` */
    size_t below_threshold;
    double total;
    struct row_mix mix;      /* of all computation, with functions or loops */
    double set_mean;         /* in a list of ranks or threads */
    struct thread_sets sets; /* that the figures are taken over, if any */
    size_t summed_threads;   /* in place of those, if the statistics are of a sum */
    struct view view;        /* a place's `parent` is a row of this */
    struct row_sums sums;    /* for metric_costs_value(), with all requested metrics */
};

/* Free the result also after a failure. */
bool query_run(const struct query *query, struct metric_costs *costs, struct result *result,
               struct error *error);

/* Frees what is as large as the tree: the view's rows and contexts, and the sums of other rows. */
void result_drop_view(struct result *result);
void result_free(struct result *result);

/* The cost that orders the rows. */
static inline enum summary_part query_sorted_part(const struct query *query) {
    bool is_inclusive = view_is_tree(query->view.kind) || query->sort == SORT_INCLUSIVE;
    return is_inclusive ? SUMMARY_INCLUSIVE : SUMMARY_EXCLUSIVE;
}

#endif
