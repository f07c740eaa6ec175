#include "export/costs.h"

#include "metric/metric.h"

#include <math.h>

/* A total of fractions gets at least nine digits, and every total fits 63 bits. */
#define LEAST_TOTAL 1e9
#define GREATEST_TOTAL 9e18

enum {
    LEAST_EXPONENT = -300
};

struct metric_extent {
    double magnitude;
    bool is_shown, has_fractions;
};

static void build_stacks(struct stack_costs *costs, bool keeps_lines) {
    const struct run *run = costs->run;
    bool *has_own_cost = allocate(cct_size(&run->dataset.tree), sizeof *has_own_cost);
    for (size_t i = 0; i < run->sums.count; i++)
        has_own_cost[run->sums.items[i].context] = true;
    struct visits visits = visits_list(&run->dataset.tree, has_own_cost);
    struct view_request paths = {VIEW_PATHS, .has_loops = keeps_lines, .has_lines = keeps_lines};
    view_build(&costs->stacks, run, &visits, &paths);
    visits_free(&visits);
    free(has_own_cost);
}

static void add_sums(struct stack_costs *costs) {
    for (size_t i = 0; i < costs->run->sums.count; i++) {
        struct value own = costs->run->sums.items[i];
        uint32_t stack = costs->stacks.contexts[own.context].owner;
        if (metric_adds_up(metrics_get(costs->metrics, own.metric)))
            row_sums_at(&costs->sums, stack, own.metric)[SUMMARY_EXCLUSIVE] += own.cost;
    }
}

static struct integer_column make_column(const struct metrics *metrics, uint32_t metric,
                                         struct metric_extent extent) {
    double seconds = metric_seconds(metrics_get(metrics, metric));
    struct integer_column column = {.metric = metric, .is_time = seconds != 0, .scale = 1};
    if (column.is_time) {
        column.exponent = NANOSECOND_EXPONENT;
        column.scale = round(seconds * 1e9);
    }
    while (!column.is_time && extent.has_fractions && column.exponent > LEAST_EXPONENT &&
           extent.magnitude * column.scale < LEAST_TOTAL) {
        column.exponent -= 3;
        column.scale *= 1000;
    }
    while (extent.magnitude * column.scale > GREATEST_TOTAL) {
        column.exponent += 3;
        column.scale /= 1000;
    }
    return column;
}

static bool make_columns(struct stack_costs *costs, struct error *error) {
    struct metric_extent *extents = allocate(metrics_count(costs->metrics), sizeof *extents);
    for (size_t i = 0; i < costs->shown.ids.count; i++)
        extents[costs->shown.ids.items[i]].is_shown = true;
    array_extend(&costs->has_cost, costs->stacks.rows.count);
    for (size_t i = 0; i < costs->sums.count; i++) {
        const struct row_cost *sum = &costs->sums.items[i];
        struct metric_extent *extent = &extents[sum->metric];
        double cost = sum->parts[SUMMARY_EXCLUSIVE];
        extent->magnitude += fabs(cost);
        extent->has_fractions |= cost != floor(cost);
        costs->has_cost.items[sum->row] |= extent->is_shown && cost != 0;
    }
    bool done = true;
    for (size_t i = 0; done && i < costs->shown.ids.count; i++) {
        uint32_t metric = costs->shown.ids.items[i];
        done =
            extents[metric].magnitude < 1e200 || fail(error, "the values of '%s' are out of range",
                                                      metrics_get(costs->metrics, metric)->name);
        if (done)
            array_push(&costs->columns, make_column(costs->metrics, metric, extents[metric]));
    }
    free(extents);
    return done;
}

bool stack_costs_make(struct stack_costs *costs, const struct run *run, const char *metric,
                      struct stack_costs_options options, struct error *error) {
    *costs = (struct stack_costs){.run = run, .metrics = &run->dataset.metrics};
    build_stacks(costs, options.keeps_lines);
    if (!shown_metrics_choose(&costs->shown, run, metric, options.wants_all_metrics, error))
        return false;
    add_sums(costs);
    shown_metrics_derive(&costs->shown, &costs->sums);
    return make_columns(costs, error);
}

int64_t stack_costs_take(struct stack_costs *costs, uint32_t stack, size_t column) {
    struct integer_column *integers = &costs->columns.items[column];
    double cost = row_sums_get(&costs->sums, stack, integers->metric, SUMMARY_EXCLUSIVE);
    if (cost == 0)
        return 0;
    double wanted = cost * integers->scale + integers->carry;
    double rounded = rint(wanted);
    integers->carry = wanted - rounded;
    return (int64_t)rounded;
}

void stack_costs_free(struct stack_costs *costs) {
    view_free(&costs->stacks);
    shown_metrics_free(&costs->shown);
    row_sums_free(&costs->sums);
    array_free(&costs->columns);
    array_free(&costs->has_cost);
}
