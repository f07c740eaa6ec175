/* Two runs side by side, by function or by call path. Times are in seconds. A comparison borrows
 * the runs, and lasts as long as the process. */
#ifndef ANALYSIS_COMPARISON_H
#define ANALYSIS_COMPARISON_H

#include "analysis/matching.h"
#include "analysis/run_totals.h"

/* In the order of hpc-diff --scaling. */
enum scaling {
    SCALING_STRONG, /* the same work, so ideally the same sum */
    SCALING_WEAK,   /* the same work for each rank, so ideally the same mean */
    SCALING_NONE,
};

struct comparison_request {
    bool by_path;
    enum scaling scaling;
    enum summary_part part; /* that orders functions, and that the limit applies to */
    double limit;           /* percent of a row's own cost in A; NaN for none */
    double floor;           /* the change that is too small to matter */
    size_t most;            /* rows; 0 for all */
    double threshold;       /* percent of A's total */
    bool shows_unchanged;
};

struct difference {
    double a, b, change;
    double percent; /* the change, of A's total */
    double growth;  /* the change, in percent of `a`; infinite if that is 0 */
};

struct change {
    struct place place;
    struct difference parts[SUMMARY_PARTS];
    bool is_over;
    const char *verdict; /* "over" or "" */
};

struct comparison {
    struct metric_costs costs[SIDES];
    struct run_totals totals[SIDES];
    size_t shares[SIDES]; /* what weak scaling divides by: ranks, or threads if there is one each */
    bool is_across_ranks;
    struct change total;
    double efficiency;         /* percent */
    ARRAY(struct change) list; /* what to show, in order; never without a row that is over */
    size_t left_out;
    size_t compared, over; /* rows with cost, and those over the limit */
    struct names names;
};

bool comparison_make(struct comparison *comparison, struct run runs[SIDES],
                     const uint32_t metrics[SIDES], const struct comparison_request *request,
                     struct error *error);

static inline bool comparison_is_over(const struct comparison *comparison) {
    return comparison->over > 0 || comparison->total.is_over;
}

#endif
