/* The ratios that hardware counters give, such as instructions per cycle, under the names of perf
 * and PAPI. Nothing here owns memory but the list. */
#ifndef ANALYSIS_COUNTER_RATIOS_H
#define ANALYSIS_COUNTER_RATIOS_H

#include "analysis/run.h"

struct counter_ratio {
    const char *title, *key; /* of its column, for people and as data */
    uint32_t dividend, divisor;
    double factor; /* 100 for a percentage */
};

struct counter_ratios {
    struct counter_ratio *items;
    size_t count, capacity;
};

/* Appends those that go beside a metric: none beside bytes, a GPU's time or blame. */
void counter_ratios_list(struct counter_ratios *ratios, const struct run *run, uint32_t metric);

/* From a row's sums of the two counters. NaN if too few samples lie behind them, or there are
 * more misses than accesses. */
double counter_ratio_value(const struct counter_ratio *ratio, const struct run *run,
                           double dividend, double divisor);

#endif
