/* A run at a glance: its total, and the threads and ranks that measure the inquiry's metric. */
#ifndef ANALYSIS_CENSUS_H
#define ANALYSIS_CENSUS_H

#include "analysis/inquiry.h"

struct census {
    double total;        /* NaN if a formula has none */
    double idle_percent; /* of the total; NaN for a formula */
    size_t threads, idle_threads;
    const char *program; /* "" if there are several */
    size_t ranks;        /* 0 if the profiles were dropped */
};

struct census census_take(struct inquiry *inquiry);

/* Whether idle threads have enough of the total to mislead. */
static inline bool census_is_skewed(const struct census *census) {
    return census->idle_percent >= 1;
}

#endif
