/* Whether two means differ by more than noise: by Welch's t-test, or by sampling error. */
#ifndef ANALYSIS_COMPARE_SIGNIFICANCE_H
#define ANALYSIS_COMPARE_SIGNIFICANCE_H

#include <stddef.h>

/* Of the values that repeated runs gave. Zeroed, it stands for any number of zeros. */
struct moments {
    double mean;
    double m2; /* the sum of the squared distances from the mean */
};

/* Welford's update. `count` takes in the new value. */
static inline void moments_add(struct moments *moments, double value, size_t count) {
    double distance = value - moments->mean;
    moments->mean += distance / (double)count;
    moments->m2 += distance * (value - moments->mean);
}

/* The sample standard deviation; NaN for one value. */
double moments_stddev(struct moments moments, size_t count);

/* What the runs of one side say about a figure. */
struct estimate {
    struct moments moments;
    size_t runs;
    double sampling_variance; /* of one run's value, if its samples fell at random */
};

/* Of a mean that has no other noise than this. */
static inline struct estimate estimate_of_mean(double mean, double variance) {
    return (struct estimate){.moments.mean = mean, .runs = 1, .sampling_variance = variance};
}

struct gap {
    double size;  /* B's mean less A's */
    double error; /* its standard error; 0 if it is exact */
    double degrees_of_freedom;
};

/* From the spread of the repeats, or without them from sampling error. */
struct gap gap_between(struct estimate a, struct estimate b);

/* For any number of runs: a run is taken to vary by its sampling error and the variance `more` of
 * its side, or by the spread of the repeats if that is greater. */
struct gap gap_at_least(struct estimate a, struct estimate b, const double more[2]);

/* Half the width of the 95 % interval. */
double gap_margin(struct gap gap);

/* The chance that noise alone makes B exceed A by this much or more. */
double gap_chance(struct gap gap);

#endif
