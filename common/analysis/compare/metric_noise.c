/* hpcrun's timers record neither their period nor their number of samples, and databases keep them
 * for no event. But many instructions are met by just one sample, and so show its cost. */
#include "analysis/compare/metric_noise.h"

#include "cct/off_cpu.h"

#include <math.h>

static const double LONGEST_USUAL_PERIOD = 0.012; /* hpcrun's, rounded up to the kernel's ticks */
static const double TOLERANCE = 0.1;         /* of a period, for a cost to be a multiple of it */
static const double QUIET_IRREGULAR = 0.25;  /* the part of the costs that may be no multiple */
static const double BUSY_WALL_PERIOD = 0.04; /* seconds; a late sample holds a wait for the CPU */
static const double QUIET_PREEMPTED = 0.05;  /* the part of the time without a CPU */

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
    for (size_t i = 0; i < run->sums.count; i++) {
        struct value own = run->sums.items[i];
        if (own.metric == metric)
            costs.items[cct_scope_id(tree, own.context)] += own.cost;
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

/* Whether the costs of a few samples are multiples of the period. */
static bool are_regular(const struct sample_costs *costs, double period) {
    size_t count = 0;
    size_t irregular = 0;
    for (; count < costs->count; count++) {
        double samples = costs->items[count] / period;
        if (samples > FEW_SAMPLES + 0.5 && count >= 3 * (size_t)LEAST_WITNESSES)
            break;
        irregular += fabs(samples - round(samples)) > TOLERANCE;
    }
    return (double)irregular <= QUIET_IRREGULAR * (double)count;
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
        count >= LEAST_WITNESSES && count < costs->count && are_regular(costs, period);
    return is_confirmed ? period : HPCRUN_PERIOD / seconds;
}

struct off_cpu_time {
    bool is_recorded;
    double preempted; /* its part of the time, whichever metric holds it */
    double cost;      /* blocked or preempted, in the metric at hand */
};

static struct off_cpu_time off_cpu_time_of(const struct run *run, uint32_t metric) {
    const struct cct *tree = &run->dataset.tree;
    uint32_t preempted = names_find(&tree->scopes->names, PREEMPTED_NAME);
    uint32_t blocked = names_find(&tree->scopes->names, BLOCKED_NAME);
    struct off_cpu_time time = {.is_recorded = preempted || blocked};
    for (size_t i = 0; time.is_recorded && i < run->sums.count; i++) {
        struct value own = run->sums.items[i];
        uint32_t name = cct_scope(tree, own.context)->name;
        double cost = own.cost;
        if (!name || (name != preempted && name != blocked))
            continue;
        time.cost += own.metric == metric ? cost : 0;
        if (name == preempted && cost > 0 && metric_seconds(run_metric(run, own.metric)) != 0)
            time.preempted += cost / run->totals.items[own.metric];
    }
    return time;
}

struct metric_noise metric_noise_of(const struct run *run, uint32_t id) {
    const struct metric *metric = run_metric(run, id);
    double seconds = metric_seconds(metric);
    double total = run->totals.items[id];
    double samples = (double)run->samples.items[id];
    enum sampling_kind kind = metric_sampling_of_name(metric_name_in_group(metric));
    struct metric_noise noise = {.load = seconds == 0 ? LOAD_QUIET : LOAD_UNKNOWN};
    if (kind == SAMPLING_NONE && samples == 0 && metric->period <= 1) {
        noise.is_exact = seconds == 0;
        return noise;
    }
    if (kind == SAMPLING_COUNTED || total <= 0 || samples > 0) {
        struct off_cpu_time off_cpu = off_cpu_time_of(run, id);
        noise.period = kind == SAMPLING_COUNTED ? 1
                       : total <= 0             ? 0
                                                : (total - off_cpu.cost) / samples;
        if (seconds != 0 && off_cpu.is_recorded)
            noise.load = off_cpu.preempted > QUIET_PREEMPTED ? LOAD_BUSY : LOAD_QUIET;
        return noise;
    }
    struct sample_costs costs = list_costs_of_scopes(run, id);
    if (seconds != 0) {
        noise.period = timer_period(&costs, seconds);
        noise.load = are_regular(&costs, noise.period) ? LOAD_QUIET : LOAD_BUSY;
        noise.is_stretched = noise.load == LOAD_BUSY && metric->unit.quantity == QUANTITY_WALL_TIME;
        if (noise.is_stretched)
            noise.period = fmax(noise.period, BUSY_WALL_PERIOD / seconds);
    } else {
        /* A counter's period may vary, and starts far too small. */
        noise.period = metric->period > 1 ? (double)metric->period : costs.items[costs.count / 3];
    }
    array_free(&costs);
    return noise;
}
