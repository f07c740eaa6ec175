/* Adds one run's costs to the rows of a series; private to series*.c. */
#ifndef ANALYSIS_COMPARE_SERIES_ROWS_H
#define ANALYSIS_COMPARE_SERIES_ROWS_H

#include "analysis/compare/series.h"

struct series_run {
    struct run run;
    const char *label;
    uint32_t metric;
    uint32_t *function_ids; /* from function_match_add() */
    struct metric_costs costs;
    const struct run_thread *busiest; /* or NULL; the run must then keep its values */
};

/* The group already counts the run. */
bool series_add_rows(struct series *series, const struct series_request *request,
                     struct series_run *run, size_t group, struct error *error);

#endif
