/* Summaries: for each context and metric, the accumulators of inclusive and exclusive cost, and for
 * each metric the profiles that measure it. They own their tables. */
#ifndef METRIC_SUMMARY_H
#define METRIC_SUMMARY_H

#include "metric/accumulator.h"
#include "metric/formula.h"
#include "metric/propagation.h"

/* The accumulators of a row. */
enum summary_part {
    SUMMARY_INCLUSIVE,
    SUMMARY_EXCLUSIVE,
    SUMMARY_PARTS,
};

/* Whether some of a metric's profiles are sums of threads. The values are stored in streams. */
enum population_sums {
    SUMS_NONE,
    SUMS_COUNTED,   /* `profiles` and each accumulator's count take in all of their threads */
    SUMS_UNCOUNTED, /* nothing is known but the sums themselves */
    SUMS_KINDS,
};

/* The profiles that measure a metric, and how they sampled it. */
struct population {
    uint64_t profiles;
    uint64_t sampled_profiles; /* those that say how */
    uint64_t samples;
    double period_sum; /* of their mean periods */
    bool is_multiplexed;
    enum population_sums sums;
};

/* What one profile's sampling adds; that profile itself is counted apart. */
static inline struct population population_of_sampling(const struct sampling *sampling) {
    return (struct population){.sampled_profiles = 1,
                               .samples = sampling->samples,
                               .period_sum = sampling->mean_period,
                               .is_multiplexed = sampling->is_multiplexed};
}

void population_join(struct population *total, const struct population *part);

static inline enum population_sums population_sums_of(const struct profile *profile) {
    if (!profile->is_sum)
        return SUMS_NONE;
    return profile->summed_threads ? SUMS_COUNTED : SUMS_UNCOUNTED;
}

/* As accumulator_statistics(), with NaN for all that sums of threads leave unknown. */
struct statistics population_statistics(const struct population *population,
                                        const struct accumulator *accumulator);

static inline double population_mean_period(const struct population *population) {
    return population->period_sum / (double)MAX(population->sampled_profiles, 1);
}

struct summaries {
    struct accumulator_table table; /* keyed by context; a measured metric has a row for the root */
    ARRAY(struct population) populations;
};

void summaries_init(struct summaries *summaries);
void summaries_free(struct summaries *summaries); /* they stay usable, and empty */

/* Counts a profile among the populations of its metrics that add up. */
void summaries_count_profile(struct summaries *summaries, const struct metrics *metrics,
                             const struct profile *profile);

/* Adds the cells of one profile. */
void summaries_add_cells(struct summaries *summaries, const struct propagation *propagation);

/* The same for a profile with `is_sum`, with the spreads that it has for them. */
void summaries_add_sums(struct summaries *summaries, const struct propagation *propagation,
                        const struct profile *profile);

void summaries_join_population(struct summaries *summaries, uint32_t metric,
                               const struct population *part);

/* These two give zeros where nothing was measured. */
struct population summaries_population(const struct summaries *summaries, uint32_t metric);
const struct accumulator *summaries_get(const struct summaries *summaries, uint32_t context,
                                        uint32_t metric, enum summary_part part);

/* The context that holds another's own cost, such as the line around an instruction; or
 * COST_NOT_WANTED. */
typedef uint32_t cost_holder(uint32_t context, const void *argument);
#define COST_NOT_WANTED UINT32_MAX

/* Summaries hold no context's own cost, but it is what the children leave of the inclusive cost.
 * Adds rows to `own`, a table of width 1, with only their sum set; what rounding leaves is 0. A
 * NULL `holder` leaves each cost at its context. */
void summaries_infer_own_costs(const struct summaries *summaries, const struct cct *tree,
                               cost_holder *holder, const void *argument,
                               struct accumulator_table *own);

/* The formula metrics of a table, bound, to be evaluated on sums after aggregation. */
struct derived_metric {
    uint32_t metric;
    struct formula formula;
};

struct derived_metrics {
    ARRAY(struct derived_metric) list;
    double *operands; /* by metric */
};

/* Free them also after a failure. */
bool derived_metrics_bind(struct derived_metrics *derived, const struct metrics *metrics,
                          struct error *error);
void derived_metrics_free(struct derived_metrics *derived);

/* The sum that a table has for a key and a metric, or NULL. */
typedef const double *operand_finder(const void *table, uint32_t key, uint32_t metric,
                                     enum summary_part part);
operand_finder summaries_operand;

/* Evaluates the formula at position `which` of the list on a key's sums. False if no operand has a
 * sum there or the result is not a number. */
bool derived_metrics_evaluate(struct derived_metrics *derived, size_t which, operand_finder *find,
                              const void *table, uint32_t key, enum summary_part part,
                              double *result);

#endif
