/* What is known of a row's spread over threads when a database holds only their sums. It stores
 * statistics context by context, and those do not add up: a row that joins several contexts has
 * only a mean. The struct borrows the run and owns the rest. */
#ifndef ANALYSIS_STORED_STATISTICS_H
#define ANALYSIS_STORED_STATISTICS_H

#include "analysis/metric_costs.h"
#include "analysis/view.h"

struct stored_statistics {
    const struct summaries *summaries;
    uint32_t metric;
    struct population population;
    uint32_t *contexts; /* by row: one that opens it; NULL if nothing is known */
};

/* For the leading metric. Returns the number of threads, or 0 if that is unknown. */
size_t stored_statistics_init(struct stored_statistics *stored, const struct metric_costs *costs,
                              const struct view *view);
void stored_statistics_free(struct stored_statistics *stored);

/* `sum` is the row's inclusive or exclusive cost. What is unknown is NaN. */
struct statistics stored_statistics_of(const struct stored_statistics *stored, uint32_t row,
                                       double sum);

#endif
