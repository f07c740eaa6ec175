/* Two sides, each of one run or of several repeats, compared row by row. Costs are means over the
 * repeats, and times are in seconds. A comparison owns its parts and borrows the paths. */
#ifndef ANALYSIS_COMPARE_COMPARISON_H
#define ANALYSIS_COMPARE_COMPARISON_H

#include "analysis/compare/gate.h"
#include "analysis/compare/scaling.h"

struct comparison_request {
    struct operands paths[SIDES];
    struct run_loader *loader;
    struct preparation_options preparation;
    const struct string_list *metrics; /* as for match_metrics() */
    enum view_kind by;                 /* as for a series */
    /* A zeroed one to fill from the same reading, or NULL. It borrows from the first. */
    struct comparison *by_function;
    bool is_total_only;
    enum scaling_kind scaling;
    enum summary_part part; /* that orders flat rows, and that the limit applies to */
    double limit;           /* percent of a row's own cost in A; NaN for none */
    double floor;           /* the change that is too small to matter */
    size_t most;            /* rows; 0 for all */
    double
        threshold; /* percent of A's total; infinite leaves the rows that grew beyond the limit */
    bool shows_unchanged;
};

struct difference {
    double a, b, change;
    double percent; /* the change, of A's total */
    double growth;  /* the change, in percent of `a`; infinite if that is 0 */
    double margin;  /* the change's 95 % interval is this much to either side; NaN if it has none */
    double low, high; /* that interval */
    bool is_noise;    /* it changed, but may as well not have */
};

struct change {
    struct place place;
    struct difference parts[SUMMARY_PARTS];
    enum verdict verdict;
    size_t runs_needed; /* a side, to decide an unconfirmed row; otherwise 0 */
    bool is_over;
    bool is_noise; /* in the part that is shown: the inclusive one for a path */
    struct row_mix mixes[SIDES];
    const char *vectors; /* as "100% 256b -> 0%", if it has lost or gained any; or else "" */
    const char *mark;    /* "over", "offset", "unconfirmed", "noise" or "" */
};

struct comparison {
    struct series series;
    const struct series_group *sides; /* A and B */
    size_t shares[SIDES]; /* what weak scaling divides by: ranks, or threads if there is one each */
    bool is_across_ranks;
    bool is_time;
    bool has_intervals; /* the metric is sampled, or there are repeats */
    bool lacks_work;    /* B does; only looked for with a limit, or for scaling */
    struct change total;
    double efficiency;         /* percent; NaN without elapsed times, or if B lacks work */
    ARRAY(struct change) list; /* what to show, in order; has all that are over or unconfirmed */
    size_t left_out;

    /* With a limit. */
    struct gate gate;
    size_t compared;                   /* rows with cost */
    size_t verdicts[VERDICT_OVER + 1]; /* how many rows have each */
    size_t runs_needed;                /* the most that any row or the total needs */
};

/* Free the comparison also after a failure. */
bool comparison_make(struct comparison *comparison, const struct comparison_request *request,
                     struct error *error);
void comparison_free(struct comparison *comparison);

static inline bool comparison_is_over(const struct comparison *comparison) {
    return comparison->verdicts[VERDICT_OVER] > 0 || comparison->total.is_over;
}

/* Nothing is over the limit, but something may be. */
static inline bool comparison_cannot_tell(const struct comparison *comparison) {
    return !comparison_is_over(comparison) && comparison->runs_needed > 0;
}

static inline enum summary_part comparison_shown_part(const struct comparison_request *request) {
    return request->by == VIEW_PATHS ? SUMMARY_INCLUSIVE : request->part;
}

#endif
