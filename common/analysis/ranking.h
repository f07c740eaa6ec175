/* Chooses the rows that a report shows, and their order. A ranking owns its array. */
#ifndef ANALYSIS_RANKING_H
#define ANALYSIS_RANKING_H

#include "analysis/view_rows.h"

struct ranking_request {
    const struct rows *rows; /* row 0 is never shown */
    double *weights;         /* by row; NaN leaves a row out */
    const double *ties;      /* by row, or NULL: orders rows of equal weight and depth */
    bool *is_kept;           /* by row, or NULL: shown whatever `least` and `most` say */
    double least;            /* lighter rows are left out */
    size_t most;             /* rows; 0 for no limit */
    unsigned depth;          /* of a tree; 0 for no limit */
    bool is_tree; /* a row then brings along those above it, and precedes those below it */
    bool by_name; /* orders what was chosen by name, not by weight */
};

struct ranking {
    ARRAY(uint32_t) rows;
    size_t left_out;  /* by `most` */
    size_t too_light; /* rows that `least` left out */
};

/* In a tree this raises each weight to the greatest one below it, and keeps what is above a kept
 * row. */
struct ranking ranking_make(const struct ranking_request *request);

#endif
