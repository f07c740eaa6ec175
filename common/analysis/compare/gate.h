/* Decides whether a row's growth fails a comparison. hpc-diff(1) gives the rules. */
#ifndef ANALYSIS_COMPARE_GATE_H
#define ANALYSIS_COMPARE_GATE_H

#include "analysis/compare/metric_match.h"
#include "analysis/compare/series.h"

/* Units and orders of summation differ, and that must not pass for a change. */
#define ROUNDING 1e-11

enum verdict {
    VERDICT_PASSED,
    VERDICT_OFFSET,      /* it grew, but the total fell by more */
    VERDICT_UNCONFIRMED, /* it grew, but a busy machine could have done that */
    VERDICT_OVER,
};

struct gate {
    double limit; /* percent of a row's own cost in A */
    double floor; /* the growth that is too small to matter */
    size_t runs[SIDES];
    double total_a; /* 0 if the metric has no parts */
    double saving;  /* by which the total fell */
    bool is_wall_time;
    double disturbance[SIDES]; /* as in struct metric_noise */
    bool is_b_busier;
    bool trusts_spread; /* the repeats show all the noise that there is */

    /* A busy machine slows all work alike, so shares of the work vary much less than costs do. */
    double work[SIDES];  /* all of it; 0 unless shares are evidence */
    double share_growth; /* the factor by which most rows' shares grew; 0 if too few tell */
};

/* The series' groups are A and B, and `totals` their costs in row 0. `partners` is NULL or comes
 * from match_lines(). */
struct gate gate_make(double limit, double floor, const struct series *series,
                      const uint32_t *partners, const struct repeated_cost totals[SIDES]);

/* `weight` is the row's part of the risk of a false alarm. All rows' weights add up to 1. The total
 * comes on top, and moves most with the machine's load. */
#define WEIGHT_OF_TOTAL 0.25
enum verdict gate_judge(const struct gate *gate, const struct repeated_cost costs[SIDES],
                        double weight);

#endif
