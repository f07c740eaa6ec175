#include "analysis/compare/significance.h"

#include "base/memory.h"

#include <math.h>

/* With more degrees of freedom, Student's distribution is taken to be the normal one. */
static const double MOST_DEGREES = 500;

/* Five random repeats a side show less than this part of their variance once in 100 times. */
static const double STEADY_PART = 1.0 / 5;

double moments_stddev(struct moments moments, size_t count) {
    return count > 1 ? sqrt(moments.m2 / (double)(count - 1)) : NAN;
}

static double repeat_variance(struct estimate side) {
    return side.runs > 1 ? side.moments.m2 / (double)(side.runs - 1) : 0;
}

/* A timer's samples do not fall at random: a phase of a second gets as many in every run. Repeats
 * that agree much better than random samples would are believed, up to the rounding to samples. */
static bool are_steadier_than_chance(struct estimate a, struct estimate b) {
    return a.runs > 1 && b.runs > 1 &&
           repeat_variance(a) + repeat_variance(b) <
               STEADY_PART * (a.sampling_variance + b.sampling_variance);
}

/* Otherwise the variance of sampling is known, and only what exceeds it is estimated. So only that
 * costs degrees of freedom in Satterthwaite's formula. A lone run varies as the other side's do. */
struct gap gap_between(struct estimate a, struct estimate b) {
    const struct estimate sides[] = {a, b};
    bool is_steady = are_steadier_than_chance(a, b);
    double sample =
        (a.sampling_variance + b.sampling_variance) / (fabs(a.moments.mean) + fabs(b.moments.mean));
    double variance = 0;
    double doubt = 0;
    for (size_t i = 0; i < LENGTH(sides); i++) {
        double runs = (double)sides[i].runs;
        double known = sides[i].machine_variance + (is_steady ? 0 : sides[i].sampling_variance);
        variance += known / runs;
        if (sides[i].runs < 2)
            continue;
        double seen = fmax(repeat_variance(sides[i]), is_steady ? sample * sample / 4 : 0);
        double excess = fmax(seen - known, 0) * (1 / runs + (sides[!i].runs < 2 ? 1 : 0));
        variance += excess;
        doubt += excess * excess / (runs - 1);
    }
    return (struct gap){.size = b.moments.mean - a.moments.mean,
                        .error = sqrt(variance),
                        .degrees_of_freedom = doubt > 0 ? variance * variance / doubt : INFINITY};
}

/* From five degrees on, Fisher's expansion (Abramowitz and Stegun, 26.7.5) is within 0.2 %. */
double gap_margin(struct gap gap) {
    static const double quantiles[] = {12.706, 4.303, 3.182, 2.776};
    double degrees = fmax(round(gap.degrees_of_freedom), 1);
    if (degrees < 5)
        return quantiles[(size_t)degrees - 1] * gap.error;
    return (1.95996 + (2.3723 + (2.8225 + 2.5558 / degrees) / degrees) / degrees) * gap.error;
}

/* The chance that Student's t lies between 0 and `t`, twice; Abramowitz and Stegun, 26.7.3-4. */
static double student_central(double t, unsigned degrees) {
    double angle = atan(t / sqrt(degrees));
    double cosine = cos(angle);
    bool is_odd = degrees % 2;
    double term = is_odd ? cosine : 1;
    double sum = 0;
    for (unsigned power = is_odd; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return is_odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
}

double gap_chance(struct gap gap) {
    if (gap.error == 0)
        return gap.size > 0 ? 0 : 1;
    double t = gap.size / gap.error;
    if (gap.degrees_of_freedom > MOST_DEGREES)
        return erfc(t * M_SQRT1_2) / 2;
    return (1 - student_central(t, (unsigned)fmax(round(gap.degrees_of_freedom), 1))) / 2;
}
