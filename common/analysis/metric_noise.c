/* hpcrun's timers record neither their period nor their number of samples, and databases keep them
 * for no event. But many instructions are met by just one sample, and so show its cost. */
#include "analysis/metric_noise.h"

#include <math.h>

static const double USUAL_PERIOD = 0.005;         /* seconds; hpcrun's default */
static const double LONGEST_USUAL_PERIOD = 0.012; /* that, rounded up to the kernel's ticks */
static const double TOLERANCE = 0.1; /* of a period, for a cost to be a multiple of it */
static const double IDLE_IRREGULAR =
    0.05; /* the part of the costs that is no multiple on an idle machine */
static const double UNKNOWN_DISTURBANCE = 0.25; /* of a clock that takes no samples */

enum {
    LEAST_WITNESSES = 3,
    FEW_SAMPLES = 4,
};

struct sample_costs {
    double *items;
    size_t count, capacity;
};

static int compare_costs(const void *left, const void *right) {
    return COMPARE(*(const double *)left, *(const double *)right);
}

/* In ascending order. A sample may be split among call paths, but not among scopes. */
static struct sample_costs list_costs_of_scopes(const struct run *run, uint32_t metric) {
    const struct cct *tree = &run->dataset.tree;
    struct sample_costs costs = {0};
    array_extend(&costs, tree->scopes->list.count);
    for (size_t i = 0; i < run->sums.rows.count; i++) {
        struct row_key row = run->sums.rows.items[i];
        if (row.metric == metric)
            costs.items[cct_scope_id(tree, row.key)] += accumulator_table_at(&run->sums, i)->sum;
    }
    size_t kept = 0;
    for (size_t i = 0; i < costs.count; i++) {
        if (costs.items[i] > 0)
            costs.items[kept++] = costs.items[i];
    }
    costs.count = kept;
    array_sort(&costs, compare_costs);
    return costs;
}

/* 0 if the costs of a few samples are all multiples of the period, and 1 if they are so no more
 * often than by chance. */
static double irregularity(const struct sample_costs *costs, double period) {
    size_t count = 0;
    size_t irregular = 0;
    for (; count < costs->count; count++) {
        double samples = costs->items[count] / period;
        if (samples > FEW_SAMPLES + 0.5 && count >= 3 * (size_t)LEAST_WITNESSES)
            break;
        irregular += fabs(samples - round(samples)) > TOLERANCE;
    }
    double part = (double)irregular / (double)count;
    return fmin(fmax(part - IDLE_IRREGULAR, 0) / (1 - 2 * TOLERANCE - IDLE_IRREGULAR), 1);
}

/* The middle of the costs that are less than twice the smallest, but for a few outliers. */
static double timer_period(const struct sample_costs *costs, double seconds) {
    double low = costs->items[costs->count / 20];
    size_t count = 0;
    while (count < costs->count && costs->items[count] < 1.9 * low)
        count++;
    double period = costs->items[count / 2];
    if (period * seconds <= LONGEST_USUAL_PERIOD)
        return period;
    bool is_confirmed =
        count >= LEAST_WITNESSES && count < costs->count && irregularity(costs, period) < 0.25;
    return is_confirmed ? period : USUAL_PERIOD / seconds;
}

struct metric_noise metric_noise_of(const struct run *run, uint32_t id) {
    const struct metric *metric = run_metric(run, id);
    double seconds = metric_seconds(metric);
    double total = run->totals.items[id];
    double samples = (double)run->samples.items[id];
    enum sampling_kind kind = metric_sampling_of_name(metric_name_in_group(metric));
    if (kind == SAMPLING_NONE && samples == 0 && metric->period <= 1)
        return (struct metric_noise){.is_exact = seconds == 0,
                                     .disturbance = seconds == 0 ? 0 : UNKNOWN_DISTURBANCE};
    if (kind == SAMPLING_COUNTED || total <= 0)
        return (struct metric_noise){.period = kind == SAMPLING_COUNTED ? 1 : 0};
    if (samples > 0)
        return (struct metric_noise){.period = total / samples};
    struct sample_costs costs = list_costs_of_scopes(run, id);
    struct metric_noise noise = {0};
    if (seconds != 0) {
        noise.period = timer_period(&costs, seconds);
        noise.disturbance = irregularity(&costs, noise.period);
    } else {
        /* A counter's period may vary, and starts far too small. */
        noise.period = metric->period > 1 ? (double)metric->period : costs.items[costs.count / 3];
    }
    array_free(&costs);
    return noise;
}
