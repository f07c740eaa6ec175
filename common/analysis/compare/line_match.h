/* Pairs the loops or lines of two builds, although lines were added or removed above them. No
 * source is needed: within a function they keep their order, and neighbours move by as much. */
#ifndef ANALYSIS_COMPARE_LINE_MATCH_H
#define ANALYSIS_COMPARE_LINE_MATCH_H

#include "analysis/compare/series.h"

/* For a series of two groups, gives by row the row that it is in the other group, or 0. The caller
 * frees the array. */
uint32_t *match_lines(const struct series *series);

#endif
