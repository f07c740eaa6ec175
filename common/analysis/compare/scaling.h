/* A scaling study: runs of one program at several sizes. Every figure is the mean over the repeats
 * of a size, times are in seconds, and what cannot be known is NaN. A study owns its parts and
 * borrows the paths. */
#ifndef ANALYSIS_COMPARE_SCALING_H
#define ANALYSIS_COMPARE_SCALING_H

#include "analysis/compare/series.h"

/* In the order of hpc-diff --scaling. */
enum scaling_kind {
    SCALING_STRONG, /* the same work, so ideally the same sum */
    SCALING_WEAK,   /* the same work for each thread, so ideally the same mean */
    SCALING_NONE,
};

struct study_request {
    struct operands paths;
    struct run_loader *loader;
    struct preparation_options preparation;
    const struct string_list *metrics; /* each run takes the first that it has; or none */
    enum scaling_kind kind;
    size_t most; /* functions; 0 for all */
};

struct study_size {
    struct place place; /* unused, but a table's rows start with one */
    const struct series_group *group;
    double ranks, threads, runs;
    double cost; /* summed over the threads, or in weak scaling their mean */
    double elapsed, elapsed_stddev;
    double speedup,
        speedup_stddev; /* over the smallest size; in weak scaling, of work per second */
    double efficiency, efficiency_stddev, load_balance, communication; /* percent */
    double factors[FACTORS];                                           /* likewise */
    double activities[MOST_ACTIVITIES];                                /* percent of the cost */
};

struct study_function {
    struct place place;
    uint32_t row;
    double loss; /* from the smallest size to the largest: its cost's growth, and its imbalance */
    double percent;   /* that, of the largest size's cost */
    double imbalance; /* the growth of the time for which it keeps other threads waiting */
    double exponent;  /* its cost grows as threads to this power; 0 is ideal */
};

struct study {
    struct series series;
    enum scaling_kind kind;
    ARRAY(struct study_size) sizes;         /* by threads, then ranks */
    ARRAY(struct study_function) functions; /* those that lose beyond noise, the worst first */
    size_t left_out;
    const struct series_group *untimed;    /* the smallest size without an elapsed time, or NULL */
    const struct series_group *unfinished; /* likewise, of those that lack much of the work */
};

/* Free the study also after a failure. */
bool study_make(struct study *study, const struct study_request *request, struct error *error);
void study_free(struct study *study);

/* A function's exclusive cost at a size, counted as the size's `cost` is. */
double study_function_cost(const struct study *study, size_t function, size_t size);

/* In percent, from elapsed times alone. */
double scaling_efficiency(enum scaling_kind kind, const struct series_group *base,
                          const struct series_group *scaled);

#endif
