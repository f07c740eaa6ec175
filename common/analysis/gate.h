/* Decides whether a row's growth fails a comparison. hpc-diff(1) gives the rules. */
#ifndef ANALYSIS_GATE_H
#define ANALYSIS_GATE_H

#include "analysis/metric_match.h"
#include "analysis/series.h"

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
    double total_a;
    double saving;      /* by which the total fell */
    bool is_b_busier;   /* B's runs were disturbed more than A's */
    bool trusts_spread; /* the repeats show all the noise that there is */
    double slowdown;    /* otherwise: the factor by which the machine may have slowed B's work */
    double work[SIDES]; /* all of it; 0 unless a row's share of it is evidence */
};

/* `groups` are A and B, and `totals` their costs in row 0. */
struct gate gate_make(double limit, double floor, const struct series_group groups[SIDES],
                      const struct repeated_cost totals[SIDES]);

/* `weight` is the row's part of the risk of a false alarm. All rows' weights add up to 1, and the
 * total has as much again. */
enum verdict gate_judge(const struct gate *gate, const struct repeated_cost costs[SIDES],
                        double weight);

#endif
