/* What one run says about the noise in a measured metric. */
#ifndef ANALYSIS_METRIC_NOISE_H
#define ANALYSIS_METRIC_NOISE_H

#include "analysis/run.h"

struct metric_noise {
    bool is_exact; /* a count of calls, bytes or the like, which a repeat would give again */
    double period; /* the cost of one sample, in the metric's unit; 0 if it is not sampled */
    /* From 0 to 1: how irregular a timer's samples are. They are regular on an idle machine, and
     * come late whenever a thread has had to wait for a CPU. */
    double disturbance;
};

struct metric_noise metric_noise_of(const struct run *run, uint32_t metric);

#endif
