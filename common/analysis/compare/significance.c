#include "analysis/compare/significance.h"

#include "base/memory.h"

#include <math.h>

/* With more degrees of freedom, Student's distribution is taken to be the normal one. */
static const double MOST_DEGREES = 500;

double moments_stddev(struct moments moments, size_t count) {
    return count > 1 ? sqrt(moments.m2 / (double)(count - 1)) : NAN;
}

static double repeat_variance(struct estimate side) {
    return side.runs > 1 ? side.moments.m2 / (double)(side.runs - 1) : 0;
}

static struct gap gap_with(struct estimate a, struct estimate b, double variance, double degrees) {
    return (struct gap){b.moments.mean - a.moments.mean, sqrt(variance), degrees};
}

struct gap gap_at_least(struct estimate a, struct estimate b, const double more[2]) {
    double of_a = fmax(repeat_variance(a), a.sampling_variance + more[0]);
    double of_b = fmax(repeat_variance(b), b.sampling_variance + more[1]);
    return gap_with(a, b, of_a / (double)a.runs + of_b / (double)b.runs, INFINITY);
}

/* Satterthwaite's degrees of freedom, if one run of each side has these variances. */
static double degrees_for(double of_a, double runs_a, double of_b, double runs_b) {
    double a = of_a / runs_a;
    double b = of_b / runs_b;
    return (a + b) * (a + b) / (a * a / (runs_a - 1) + b * b / (runs_b - 1));
}

/* Repeats that all got the same number of samples are still uncertain by half a sample. */
static double rounding_variance(struct estimate a, struct estimate b) {
    double both = fabs(a.moments.mean) + fabs(b.moments.mean);
    double sample = both > 0 ? (a.sampling_variance + b.sampling_variance) / both : 0;
    return sample * sample / 4;
}

/* Two or three runs often agree by luck, which would hand the degrees of freedom to the longer
 * side. So there are never more of them than equal variances would give. */
static struct gap welch_gap(struct estimate a, struct estimate b) {
    double of_a = fmax(repeat_variance(a), rounding_variance(a, b));
    double of_b = fmax(repeat_variance(b), rounding_variance(a, b));
    double runs_a = (double)a.runs;
    double runs_b = (double)b.runs;
    double degrees =
        fmin(degrees_for(of_a, runs_a, of_b, runs_b), degrees_for(1, runs_a, 1, runs_b));
    return gap_with(a, b, of_a / runs_a + of_b / runs_b, degrees);
}

struct gap gap_between(struct estimate a, struct estimate b) {
    if (a.runs > 1 && b.runs > 1)
        return welch_gap(a, b);
    struct gap of_samples =
        gap_with(a, b, a.sampling_variance / (double)a.runs + b.sampling_variance / (double)b.runs,
                 INFINITY);
    struct estimate repeated = a.runs > 1 ? a : b;
    if (repeated.runs == 1)
        return of_samples;
    /* A lone run varies as the other side's runs do. */
    double runs = (double)repeated.runs;
    struct gap of_repeats = gap_with(a, b, repeat_variance(repeated) * (1 + 1 / runs), runs - 1);
    return gap_margin(of_repeats) > gap_margin(of_samples) ? of_repeats : of_samples;
}

/* Between whole degrees of freedom, the logarithms of Student's quantiles and tails are nearly
 * linear in the reciprocal of the degrees. */
static double interpolate(double degrees, double at_floor, double at_next) {
    double whole = floor(degrees);
    double part = (whole + 1) * (degrees - whole) / degrees;
    return pow(at_floor, 1 - part) * pow(at_next, part);
}

/* From five degrees on, Fisher's expansion (Abramowitz and Stegun, 26.7.5) is within 0.2 %. */
double gap_margin(struct gap gap) {
    static const double quantiles[] = {NAN, 12.706, 4.303, 3.182, 2.776, 2.571};
    double degrees = fmax(gap.degrees_of_freedom, 1);
    if (degrees >= 5)
        return (1.95996 + (2.3723 + (2.8225 + 2.5558 / degrees) / degrees) / degrees) * gap.error;
    const double *around = &quantiles[(size_t)degrees];
    return interpolate(degrees, around[0], around[1]) * gap.error;
}

/* The chance that Student's t exceeds `t`; Abramowitz and Stegun, 26.7.3-4. */
static double student_tail(double t, unsigned degrees) {
    double angle = atan(t / sqrt(degrees));
    double cosine = cos(angle);
    bool is_odd = degrees % 2;
    double term = is_odd ? cosine : 1;
    double sum = 0;
    for (unsigned power = is_odd; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    double central = is_odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
    return fmax(1 - central, 0) / 2;
}

double gap_chance(struct gap gap) {
    if (gap.error == 0)
        return gap.size > 0 ? 0 : 1;
    double t = gap.size / gap.error;
    double degrees = fmax(gap.degrees_of_freedom, 1);
    if (degrees > MOST_DEGREES)
        return erfc(t * M_SQRT1_2) / 2;
    return interpolate(degrees, student_tail(t, (unsigned)degrees),
                       student_tail(t, (unsigned)degrees + 1));
}
