#include "analysis/significance.h"

#include "base/memory.h"

#include <math.h>

/* With more degrees of freedom, Student's distribution is taken to be the normal one. */
static const double MOST_DEGREES = 500;

double moments_stddev(struct moments moments, size_t count) {
    return count > 1 ? sqrt(moments.m2 / (double)(count - 1)) : NAN;
}

/* How much more the runs vary than sampling explains. */
static double excess_variance(struct estimate side) {
    if (side.runs < 2)
        return 0;
    return fmax(side.moments.m2 / (double)(side.runs - 1) - side.sampling_variance, 0);
}

/* The variance of sampling is known, and only the excess is estimated. So only the excess costs
 * degrees of freedom in Satterthwaite's formula. A lone run varies as the other side's do. */
struct gap gap_between(struct estimate a, struct estimate b) {
    const struct estimate sides[] = {a, b};
    double variance = 0;
    double doubt = 0;
    for (size_t i = 0; i < LENGTH(sides); i++) {
        double runs = (double)sides[i].runs;
        variance += sides[i].sampling_variance / runs;
        if (sides[i].runs < 2)
            continue;
        double excess = excess_variance(sides[i]) * (1 / runs + (sides[!i].runs < 2 ? 1 : 0));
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
