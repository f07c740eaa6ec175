/* Decides whether a row's growth fails a comparison. hpc-methods(7) gives the rules. A gate owns
 * its witnesses. */
#ifndef ANALYSIS_COMPARE_GATE_H
#define ANALYSIS_COMPARE_GATE_H

#include "analysis/compare/metric_match.h"
#include "analysis/compare/series.h"

/* Units and orders of summation differ, and that must not pass for a change. */
#define ROUNDING 1e-11

enum {
    MOST_RUNS_ADVISED = 100
};

enum verdict {
    VERDICT_PASSED,
    VERDICT_OFFSET,      /* it grew, but the total fell by more */
    VERDICT_UNCONFIRMED, /* it grew, and noise could have done that */
    VERDICT_OVER,
};

/* A row of the comparison, or the total, which is row 0. */
struct gate_row {
    uint32_t row;
    struct repeated_cost costs[SIDES];
};

struct gate_rows {
    struct gate_row *items;
    size_t count, capacity;
};

/* A row whose share of the work shows how the others' shares should have moved. */
struct share_witness {
    uint32_t row;
    double growth;    /* of its share, as a factor */
    double deviation; /* of that, relative */
};

struct gate {
    double limit; /* percent of a row's own cost in A */
    double floor; /* the growth that is too small to matter */
    const struct series_group *sides;
    struct gate_row total;
    ARRAY(struct share_witness) witnesses; /* by growth */
    bool is_exact;
    bool is_b_busier;
    bool trusts_repeats; /* their spread shows all the noise that there is */
};

/* `exclusive` has the rows that divide the total among them. */
void gate_init(struct gate *gate, double limit, double floor, const struct series_group *sides,
               const struct gate_row *total, const struct gate_rows *exclusive);
void gate_free(struct gate *gate);

/* `weight` is the row's part of the risk of a false alarm. All weights together are 1. */
enum verdict gate_judge(const struct gate *gate, const struct gate_row *row, double weight);

/* How many runs a side would confirm an unconfirmed row's growth, if it is real. More than
 * MOST_RUNS_ADVISED stands for any greater number. */
size_t gate_runs_needed(const struct gate *gate, const struct gate_row *row, double weight);

#endif
