/* Notices a run that did much less work than another, as one does that crashed. Its costs would
 * pass for a great saving. */
#ifndef ANALYSIS_COMPARE_LOST_WORK_H
#define ANALYSIS_COMPARE_LOST_WORK_H

#include "analysis/compare/series.h"

struct work_check {
    const struct series_group *model, *checked;
    double model_divisor, checked_divisor; /* of their costs, as in weak scaling */
    /* Both groups have the same rows, as they do not for loops and lines. */
    bool shares_rows;
};

/* Warns, and returns true, if a run of the checked group lacks much of the model's work. */
bool warn_of_lost_work(const struct work_check *check);

#endif
