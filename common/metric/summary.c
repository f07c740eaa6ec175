#include "metric/summary.h"

#include "base/id_map.h"

#include <math.h>

void population_join(struct population *total, const struct population *part) {
    total->profiles += part->profiles;
    total->sampled_profiles += part->sampled_profiles;
    total->samples += part->samples;
    total->period_sum += part->period_sum;
    total->is_multiplexed |= part->is_multiplexed;
    total->sums = MAX(total->sums, part->sums);
}

/* Databases of sums keep six digits. */
#define STORED_PRECISION 2e-5

/* A sum stores the least cost of the threads that have one, and not how many have none. */
static double least_of_all(const struct accumulator *accumulator, double if_none_is_zero) {
    double count = (double)accumulator->count;
    double slack = accumulator->sum * STORED_PRECISION;
    if (if_none_is_zero == 0 || accumulator->least * count > accumulator->sum + slack)
        return 0;
    return accumulator->greatest * (count - 1) < accumulator->sum - slack ? if_none_is_zero : NAN;
}

/* The mean and the deviation are kept within the extremes, so those must allow for the threads that
 * have no cost. And rounded squares may hide a small deviation, which the extremes still prove. */
static struct statistics statistics_of_sums(const struct accumulator *stored, uint64_t threads) {
    double least = least_of_all(stored, accumulator_statistics(stored, threads).min);
    struct accumulator bounded = *stored;
    if (least != stored->least)
        bounded.least = MIN(stored->least, 0);
    struct statistics result = accumulator_statistics(&bounded, threads);
    result.min = least;
    double proven = (stored->greatest - stored->least) / sqrt(2 * (double)threads);
    if (isfinite(proven) && result.stddev < proven) {
        result.stddev = proven;
        result.cfvar = result.mean != 0 ? proven / result.mean : 0;
    }
    return result;
}

struct statistics population_statistics(const struct population *population,
                                        const struct accumulator *accumulator) {
    if (population->sums == SUMS_UNCOUNTED)
        return (struct statistics){accumulator->sum, NAN, NAN, NAN, NAN, NAN};
    if (population->sums == SUMS_COUNTED)
        return statistics_of_sums(accumulator, population->profiles);
    return accumulator_statistics(accumulator, population->profiles);
}

void summaries_init(struct summaries *summaries) {
    *summaries = (struct summaries){.table.width = SUMMARY_PARTS};
}

void summaries_free(struct summaries *summaries) {
    accumulator_table_free(&summaries->table);
    array_free(&summaries->populations);
}

static struct population *population_of(struct summaries *summaries, uint32_t metric) {
    array_extend(&summaries->populations, (size_t)metric + 1);
    return &summaries->populations.items[metric];
}

void summaries_join_population(struct summaries *summaries, uint32_t metric,
                               const struct population *part) {
    struct population *total = population_of(summaries, metric);
    if (total->profiles == 0 && part->profiles > 0)
        accumulator_table_row(&summaries->table, CCT_ROOT, metric);
    population_join(total, part);
}

void summaries_count_profile(struct summaries *summaries, const struct metrics *metrics,
                             const struct profile *profile) {
    struct population threads = {profile_threads(profile), .sums = population_sums_of(profile)};
    for (size_t i = 0; i < profile->metrics.count; i++) {
        uint32_t metric = profile->metrics.items[i];
        if (metric_adds_up(metrics_get(metrics, metric)))
            summaries_join_population(summaries, metric, &threads);
    }
    for (size_t i = 0; i < profile->samplings.count; i++) {
        const struct sampling *sampling = &profile->samplings.items[i];
        struct population part = population_of_sampling(sampling);
        if (metric_adds_up(metrics_get(metrics, sampling->metric)))
            summaries_join_population(summaries, sampling->metric, &part);
    }
}

enum {
    BATCH_SIZE = 64
};

/* Most exclusive costs are 0, in no order that a branch could predict. So the others are noted in
 * a word of bits, and added afterwards. */
static void add_batch(struct accumulator_table *table, const struct cell *cells, size_t count) {
    struct accumulator *rows[BATCH_SIZE];
    uint64_t has_exclusive = 0;
    for (size_t i = 0; i < count; i++) {
        rows[i] = accumulator_table_row(table, cells[i].context, cells[i].metric);
        __builtin_prefetch(rows[i], 1);
        has_exclusive |= (uint64_t)(cells[i].exclusive != 0) << i;
    }
    for (size_t i = 0; i < count; i++)
        accumulator_add(&rows[i][SUMMARY_INCLUSIVE], cells[i].inclusive);
    for (; has_exclusive; has_exclusive &= has_exclusive - 1) {
        size_t i = (size_t)__builtin_ctzll(has_exclusive);
        if (i < count)
            accumulator_add(&rows[i][SUMMARY_EXCLUSIVE], cells[i].exclusive);
    }
}

void summaries_add_cells(struct summaries *summaries, const struct propagation *propagation) {
    for (size_t done = 0; done < propagation->cells.count; done += BATCH_SIZE)
        add_batch(&summaries->table, propagation->cells.items + done,
                  MIN(propagation->cells.count - done, BATCH_SIZE));
}

static uint64_t spread_key(uint32_t context, uint32_t metric, bool is_exclusive) {
    return id_map_key(context, metric << 1 | is_exclusive);
}

/* `spread` may be NULL. */
static struct accumulator accumulator_of_sum(double sum, uint32_t threads,
                                             const struct stored_spread *spread) {
    if (threads == 1)
        return accumulator_of(sum);
    struct accumulator result = {threads, sum, INFINITY, -INFINITY, INFINITY};
    if (spread && fabs(spread->sum - sum) <= fabs(sum) * STORED_PRECISION) {
        /* The stored sum goes with the stored squares, as both are rounded. */
        result = (struct accumulator){threads, spread->sum, 0, spread->least, spread->greatest};
        accumulator_set_squares(&result, spread->squares);
        result.sum = sum;
    }
    return result;
}

void summaries_add_sums(struct summaries *summaries, const struct propagation *propagation,
                        const struct profile *profile) {
    struct id_map positions = {0}; /* of the spreads, from 1 */
    const struct stored_spread *spreads = profile->spreads.items;
    for (uint32_t i = 0; i < profile->spreads.count; i++)
        *id_map_place(&positions, spread_key(spreads[i].context, spreads[i].metric,
                                             spreads[i].is_exclusive)) = i + 1;
    for (size_t i = 0; i < propagation->cells.count; i++) {
        const struct cell *cell = &propagation->cells.items[i];
        const double sums[SUMMARY_PARTS] = {cell->inclusive, cell->exclusive};
        struct accumulator *row =
            accumulator_table_row(&summaries->table, cell->context, cell->metric);
        for (size_t part = 0; part < SUMMARY_PARTS; part++) {
            if (sums[part] == 0)
                continue;
            uint32_t position = id_map_get(
                &positions, spread_key(cell->context, cell->metric, part == SUMMARY_EXCLUSIVE));
            struct accumulator threads = accumulator_of_sum(
                sums[part], profile_threads(profile), position ? &spreads[position - 1] : NULL);
            accumulator_join(&row[part], &threads);
        }
    }
    id_map_free(&positions);
}

struct population summaries_population(const struct summaries *summaries, uint32_t metric) {
    if (metric >= summaries->populations.count)
        return (struct population){0};
    return summaries->populations.items[metric];
}

const struct accumulator *summaries_get(const struct summaries *summaries, uint32_t context,
                                        uint32_t metric, enum summary_part part) {
    static const struct accumulator nothing;
    const struct accumulator *row = accumulator_table_find(&summaries->table, context, metric);
    return row ? &row[part] : &nothing;
}

/* `greatest` remembers the largest term, against which rounding is judged. */
static void add_term(struct accumulator_table *own, uint32_t context, uint32_t metric,
                     double term) {
    if (context == COST_NOT_WANTED)
        return;
    struct accumulator *rest = accumulator_table_row(own, context, metric);
    rest->sum += term;
    rest->greatest = MAX(rest->greatest, fabs(term));
}

void summaries_infer_own_costs(const struct summaries *summaries, const struct cct *tree,
                               cost_holder *holder, const void *argument,
                               struct accumulator_table *own) {
    const double rounding = 1e-11;
    const struct accumulator_table *table = &summaries->table;
    size_t first_inferred = own->rows.count;
    for (size_t row = 0; row < table->rows.count; row++) {
        struct row_key key = table->rows.items[row];
        uint32_t parent = cct_parent(tree, key.key);
        double sum = accumulator_table_at(table, row)[SUMMARY_INCLUSIVE].sum;
        add_term(own, holder ? holder(key.key, argument) : key.key, key.metric, sum);
        if (key.key != CCT_ROOT)
            add_term(own, holder ? holder(parent, argument) : parent, key.metric, -sum);
    }
    for (size_t row = first_inferred; row < own->rows.count; row++) {
        struct accumulator *rest = accumulator_table_at(own, row);
        bool is_rounding = fabs(rest->sum) <= rounding * rest->greatest;
        *rest = (struct accumulator){.sum = is_rounding ? 0 : rest->sum};
    }
}

bool derived_metrics_bind(struct derived_metrics *derived, const struct metrics *metrics,
                          struct error *error) {
    *derived = (struct derived_metrics){0};
    derived->operands = allocate(metrics_count(metrics), sizeof *derived->operands);
    for (uint32_t id = 0; id < metrics_count(metrics); id++) {
        const struct metric *metric = metrics_get(metrics, id);
        struct derived_metric bound = {.metric = id};
        if (!metric_is_derived(metric))
            continue;
        if (!formula_bind(&bound.formula, metric->formula, metrics, error))
            return fail_in(error, "metric '%s'", metric->name);
        array_push(&derived->list, bound);
    }
    return true;
}

void derived_metrics_free(struct derived_metrics *derived) {
    for (size_t i = 0; i < derived->list.count; i++)
        formula_free(&derived->list.items[i].formula);
    array_free(&derived->list);
    free(derived->operands);
}

const double *summaries_operand(const void *table, uint32_t key, uint32_t metric,
                                enum summary_part part) {
    const struct summaries *summaries = table;
    const struct accumulator *row = accumulator_table_find(&summaries->table, key, metric);
    return row ? &row[part].sum : NULL;
}

bool derived_metrics_evaluate(struct derived_metrics *derived, size_t which, operand_finder *find,
                              const void *table, uint32_t key, enum summary_part part,
                              double *result) {
    const struct formula *formula = &derived->list.items[which].formula;
    bool has_operand = false;
    for (size_t i = 0; i < formula->steps.count; i++) {
        const struct formula_step *step = &formula->steps.items[i];
        if (step->operation != FORMULA_METRIC)
            continue;
        const double *sum = find(table, key, step->metric, part);
        derived->operands[step->metric] = sum ? *sum : 0;
        has_operand |= sum != NULL;
    }
    return has_operand && formula_evaluate(formula, derived->operands, result);
}
