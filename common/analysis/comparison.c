#include "analysis/comparison.h"

#include "analysis/ranking.h"
#include "analysis/tally.h"
#include "metric/choice.h"

/* Units and orders of summation differ, and that must not pass for a change. */
static const double ROUNDING = 1e-11;

struct side_costs {
    double of[SIDES][SUMMARY_PARTS];
};

struct row_join {
    struct comparison *comparison;
    const struct comparison_request *request;
    ARRAY(struct place) rows; /* row 0 is the total */
    ARRAY(struct side_costs) costs;
    struct id_map ids;
};

static uint32_t join_row(struct row_join *join, struct place place) {
    uint32_t name = names_add(&join->comparison->names, place.name);
    uint32_t *id = id_map_place(&join->ids, (uint64_t)place.parent << 32 | name);
    if (!*id) {
        *id = (uint32_t)join->rows.count;
        array_push(&join->rows, place);
        array_extend(&join->costs, join->rows.count);
    }
    join->rows.items[*id] = place; /* where it is now matters more than where it was */
    return *id;
}

static void add_side(struct row_join *join, struct run *run, enum side side) {
    struct comparison *comparison = join->comparison;
    struct metric_costs *costs = &comparison->costs[side];
    bool by_path = join->request->by_path;
    match_functions(run, &comparison->names, by_path);
    struct view view;
    view_build(&view, run, &costs->visits,
               &(struct view_request){.kind = by_path ? VIEW_PATHS : VIEW_FUNCTION});
    struct accumulator_table sums = tally_sums(costs, &view);
    double seconds = metric_seconds(metric_costs_lead(costs));
    double divisor = (seconds != 0 ? round(1 / seconds) : 1) * (double)comparison->shares[side];
    uint32_t *joined = allocate(view.rows.count, sizeof *joined);
    for (uint32_t row = 0; row < view.rows.count; row++) {
        struct place place = view.rows.items[row];
        place.parent = joined[place.parent];
        joined[row] = row ? join_row(join, place) : 0;
        for (enum summary_part part = 0; part < SUMMARY_PARTS; part++) {
            double cost = metric_costs_value(costs, &sums, row, costs->metric, part) / divisor;
            join->costs.items[joined[row]].of[side][part] += isnan(cost) ? 0 : cost;
        }
    }
    free(joined);
    accumulator_table_free(&sums);
    view_free(&view);
}

static struct change change_of(const struct row_join *join, uint32_t row) {
    const struct comparison_request *request = join->request;
    bool has_shares = metric_has_shares(metric_costs_lead(&join->comparison->costs[SIDE_A]));
    double total = has_shares ? fabs(join->costs.items[0].of[SIDE_A][SUMMARY_INCLUSIVE]) : 0;
    struct change change = {.place = join->rows.items[row]};
    for (size_t part = 0; part < SUMMARY_PARTS; part++) {
        double a = join->costs.items[row].of[SIDE_A][part];
        double b = join->costs.items[row].of[SIDE_B][part];
        double gain = fabs(b - a) <= ROUNDING * fabs(a) ? 0 : b - a;
        change.parts[part] = (struct difference){a, b, gain, percent_of(gain, total),
                                                 gain == 0 ? 0 : 100 * (gain / fabs(a))};
    }
    const struct difference *judged = &change.parts[request->part];
    double margin = ROUNDING * fabs(judged->a);
    change.is_over = judged->change > fabs(judged->a) * request->limit / 100 + margin &&
                     judged->change > request->floor + margin;
    change.verdict = change.is_over ? "over" : "";
    return change;
}

/* Counts the row, and gives NaN for one that is not worth showing. */
static double weigh(struct row_join *join, const struct change *change) {
    const struct comparison_request *request = join->request;
    const struct difference *judged = &change->parts[request->part];
    const struct difference *inclusive = &change->parts[SUMMARY_INCLUSIVE];
    join->comparison->compared += judged->a != 0 || judged->b != 0;
    join->comparison->over += change->is_over;
    double weight = fabs(request->by_path ? inclusive->change : judged->change);
    if (request->by_path)
        weight = fmax(weight, fabs(judged->change));
    bool has_cost = inclusive->a != 0 || inclusive->b != 0;
    bool is_small = (request->floor > 0 || !request->shows_unchanged) && weight <= request->floor;
    return change->is_over || (has_cost && !is_small) ? weight : NAN;
}

static void list_changes(struct row_join *join) {
    struct comparison *comparison = join->comparison;
    const struct comparison_request *request = join->request;
    double *weights = allocate(join->rows.count, sizeof *weights);
    bool *is_kept = allocate(join->rows.count, sizeof *is_kept);
    for (uint32_t row = 1; row < join->rows.count; row++) {
        struct change change = change_of(join, row);
        weights[row] = weigh(join, &change);
        is_kept[row] = change.is_over;
    }
    bool has_shares = metric_has_shares(metric_costs_lead(&comparison->costs[SIDE_A]));
    double total = has_shares ? fabs(comparison->total.parts[SUMMARY_INCLUSIVE].a) : 0;
    struct ranking ranking = ranking_make(&(struct ranking_request){
        .rows = join->rows.items,
        .weights = weights,
        .is_kept = is_kept,
        .count = join->rows.count,
        .least = total * request->threshold / 100,
        .most = request->most,
        .is_tree = request->by_path,
    });
    for (size_t i = 0; i < ranking.rows.count; i++)
        array_push(&comparison->list, change_of(join, ranking.rows.items[i]));
    comparison->left_out = ranking.left_out;
    array_free(&ranking.rows);
    free(weights);
    free(is_kept);
}

static void count_shares(struct comparison *comparison, enum scaling scaling) {
    const struct run_totals *totals = comparison->totals;
    comparison->is_across_ranks = totals[SIDE_A].ranks > 1 || totals[SIDE_B].ranks > 1;
    for (size_t side = 0; side < SIDES; side++) {
        size_t workers = comparison->is_across_ranks ? totals[side].ranks : totals[side].threads;
        comparison->shares[side] = scaling == SCALING_WEAK ? MAX(workers, 1) : 1;
    }
}

bool comparison_make(struct comparison *comparison, struct run runs[SIDES],
                     const uint32_t metrics[SIDES], const struct comparison_request *request,
                     struct error *error) {
    *comparison = (struct comparison){0};
    for (size_t side = 0; side < SIDES; side++) {
        struct metric_costs *costs = &comparison->costs[side];
        if (!metric_costs_init_one(costs, &runs[side], metrics[side], error))
            return false;
        if (request->scaling != SCALING_NONE && !metric_has_shares(metric_costs_lead(costs)))
            return fail(error, "'%s' does not add up, so it has no scaling loss",
                        metric_costs_lead(costs)->name);
        comparison->totals[side] = run_totals_of(costs);
    }
    count_shares(comparison, request->scaling);
    struct row_join join = {.comparison = comparison, .request = request};
    array_push(&join.rows, place_named("<total>"));
    array_extend(&join.costs, 1);
    add_side(&join, &runs[SIDE_A], SIDE_A);
    add_side(&join, &runs[SIDE_B], SIDE_B);
    comparison->total = change_of(&join, 0);
    const struct difference *total = &comparison->total.parts[SUMMARY_INCLUSIVE];
    comparison->efficiency = percent_of(total->a, total->b);
    list_changes(&join);
    array_free(&join.rows);
    array_free(&join.costs);
    id_map_free(&join.ids);
    return true;
}
