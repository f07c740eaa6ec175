/* What one run says about the noise in a measured metric. */
#ifndef ANALYSIS_COMPARE_METRIC_NOISE_H
#define ANALYSIS_COMPARE_METRIC_NOISE_H

#include "analysis/run.h"

/* A timer's samples are regular on a quiet machine, and come late whenever a thread has had to wait
 * for a CPU; perf records that wait by itself. What is no time counts as quiet, since the load
 * hardly changes it. */
enum machine_load {
    LOAD_QUIET,
    LOAD_UNKNOWN,
    LOAD_BUSY,
    MACHINE_LOADS,
};

struct metric_noise {
    bool is_exact; /* a count of calls, bytes or the like, which a repeat would give again */
    double period; /* the cost of one sample, in the metric's unit; 0 if it is not sampled */
    enum machine_load load;
    bool is_stretched; /* the wait for a CPU counts as time of the code that was running */
};

struct metric_noise metric_noise_of(const struct run *run, uint32_t metric);

#endif
