#include "export/shown.h"

#include "metric/metric.h"

#include <math.h>

enum degree {
    CONSTANT,
    LINEAR,
    OTHER,
};

static enum degree degree_of(const struct formula_step *step, const enum degree *earlier) {
    if (step->operation == FORMULA_NUMBER || step->operation == FORMULA_METRIC)
        return step->operation == FORMULA_NUMBER ? CONSTANT : LINEAR;
    enum degree left = earlier[step->left];
    enum degree right = step->operation >= FORMULA_ADD ? earlier[step->right] : left;
    switch (step->operation) {
    case FORMULA_NEGATE:
    case FORMULA_ADD:
    case FORMULA_SUBTRACT:
        return left == right ? left : OTHER;
    case FORMULA_MULTIPLY:
        return MIN(left + right, OTHER);
    case FORMULA_DIVIDE:
        return right == CONSTANT ? left : OTHER;
    default:
        return left == CONSTANT && right == CONSTANT ? CONSTANT : OTHER;
    }
}

static bool is_linear(const struct formula *formula) {
    enum degree *degrees = allocate(formula->steps.count, sizeof *degrees);
    enum degree last = OTHER;
    for (size_t i = 0; i < formula->steps.count; i++)
        last = degrees[i] = degree_of(&formula->steps.items[i], degrees);
    free(degrees);
    return last == LINEAR;
}

static void find_values(struct shown_metrics *shown, const struct run *run) {
    array_extend(&shown->has_values, metrics_count(&run->dataset.metrics));
    for (size_t i = 0; i < run->sums.count; i++)
        shown->has_values.items[run->sums.items[i].metric] = true;
}

static bool has_operands(const struct shown_metrics *shown, const struct formula *formula) {
    for (size_t i = 0; i < formula->steps.count; i++) {
        const struct formula_step *step = &formula->steps.items[i];
        if (step->operation == FORMULA_METRIC && shown->has_values.items[step->metric])
            return true;
    }
    return false;
}

/* Keeps the formulas that are shown. */
static bool choose_formulas(struct shown_metrics *shown, bool wants_all) {
    uint32_t chosen = shown->ids.items[0];
    bool is_chosen_linear = true;
    size_t kept = 0;
    for (size_t i = 0; i < shown->derived.list.count; i++) {
        struct derived_metric derived = shown->derived.list.items[i];
        bool is_wanted =
            derived.metric == chosen || (wants_all && has_operands(shown, &derived.formula));
        if (is_wanted && is_linear(&derived.formula)) {
            shown->derived.list.items[kept++] = derived;
            shown->has_values.items[derived.metric] = true;
        } else {
            is_chosen_linear &= derived.metric != chosen;
            formula_free(&derived.formula);
        }
    }
    shown->derived.list.count = kept;
    return is_chosen_linear;
}

bool shown_metrics_refuse(const struct metric *metric, struct error *error) {
    return fail(error, "metric '%s' is a formula whose values do not add up along a call stack",
                metric->name);
}

bool shown_metrics_choose(struct shown_metrics *shown, const struct run *run, const char *name,
                          bool wants_all, struct error *error) {
    const struct metrics *metrics = &run->dataset.metrics;
    uint32_t chosen;
    if (!metrics_choose(metrics, name, run->totals.items, &chosen, error) ||
        !derived_metrics_bind(&shown->derived, metrics, error))
        return false;
    array_push(&shown->ids, chosen);
    find_values(shown, run);
    if (!choose_formulas(shown, wants_all))
        return shown_metrics_refuse(metrics_get(metrics, chosen), error);
    for (uint32_t id = 0; wants_all && id < metrics_count(metrics); id++) {
        if (id != chosen && shown->has_values.items[id] && metric_adds_up(metrics_get(metrics, id)))
            array_push(&shown->ids, id);
    }
    return true;
}

void shown_metrics_derive(struct shown_metrics *shown, struct row_sums *sums) {
    for (size_t i = 0, measured = sums->count; shown->derived.list.count && i < measured; i++) {
        uint32_t row = sums->items[i].row;
        for (size_t which = 0; which < shown->derived.list.count; which++) {
            uint32_t metric = shown->derived.list.items[which].metric;
            if (row_sums_find(sums, row, metric))
                continue;
            for (enum summary_part part = 0; part < SUMMARY_PARTS; part++) {
                double cost;
                if (derived_metrics_evaluate(&shown->derived, which, row_sums_operand, sums, row,
                                             part, &cost))
                    row_sums_at(sums, row, metric)[part] = cost;
            }
        }
    }
}

double shown_metrics_total(const struct shown_metrics *shown, const struct run *run,
                           uint32_t metric) {
    double total = run->totals.items[metric];
    for (size_t i = 0; i < shown->derived.list.count; i++) {
        const struct derived_metric *derived = &shown->derived.list.items[i];
        if (derived->metric == metric &&
            !formula_evaluate(&derived->formula, run->totals.items, &total))
            return NAN;
    }
    return total;
}

void shown_metrics_free(struct shown_metrics *shown) {
    array_free(&shown->ids);
    derived_metrics_free(&shown->derived);
    array_free(&shown->has_values);
}
