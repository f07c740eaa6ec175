#include "analysis/compare/comparison.h"

#include "analysis/compare/line_match.h"
#include "analysis/compare/lost_work.h"
#include "analysis/ranking.h"

struct comparer {
    struct comparison *comparison;
    const struct comparison_request *request;
    uint32_t *partners; /* by row, for loops and lines; otherwise NULL */
    double total;       /* A's; 0 if it has no parts */
    double all_costs;   /* of the total and the judged part of all rows, on both sides */
};

static bool has_cost(const struct series_group *side, uint32_t row) {
    return series_cost(side, row, SUMMARY_INCLUSIVE, 1).cost.mean != 0;
}

/* A loop or line of A that has a partner is compared in that one's row. */
static uint32_t row_on_side(const struct comparer *comparer, uint32_t row, size_t side) {
    uint32_t partner = comparer->partners ? comparer->partners[row] : 0;
    return side == SIDE_A && partner ? partner : row;
}

static void get_costs(const struct comparer *comparer, uint32_t row, enum summary_part part,
                      struct repeated_cost costs[SIDES]) {
    const struct comparison *comparison = comparer->comparison;
    for (size_t side = 0; side < SIDES; side++) {
        uint32_t source = row_on_side(comparer, row, side);
        double divisor = (double)comparison->shares[side];
        costs[side] = series_cost(&comparison->sides[side], source, part, divisor);
    }
}

static double size_of_costs(const struct repeated_cost costs[SIDES]) {
    return fabs(costs[SIDE_A].cost.mean) + fabs(costs[SIDE_B].cost.mean);
}

static struct difference difference_of(const struct comparer *comparer,
                                       const struct repeated_cost costs[SIDES]) {
    const struct series_group *sides = comparer->comparison->sides;
    struct gap gap = gap_between(estimate_of_cost(&costs[SIDE_A], sides[SIDE_A].runs),
                                 estimate_of_cost(&costs[SIDE_B], sides[SIDE_B].runs));
    double a = costs[SIDE_A].cost.mean;
    double change = fabs(gap.size) <= ROUNDING * fabs(a) ? 0 : gap.size;
    double margin = gap.error > ROUNDING * fabs(a) ? gap_margin(gap) : NAN;
    return (struct difference){.a = a,
                               .b = costs[SIDE_B].cost.mean,
                               .change = change,
                               .percent = percent_of(change, comparer->total),
                               .growth = change == 0 ? 0 : 100 * (change / fabs(a)),
                               .margin = margin,
                               .low = change - margin,
                               .high = change + margin,
                               .is_noise = fabs(change) <= margin};
}

static struct gate_row gate_row_of(const struct comparer *comparer, uint32_t row,
                                   enum summary_part part) {
    struct gate_row judged = {.row = row};
    get_costs(comparer, row, row == 0 ? SUMMARY_INCLUSIVE : part, judged.costs);
    return judged;
}

/* Rows share the risk of a false alarm by their cost, so that a thousand small ones neither trip
 * the gate nor hide a large one. */
static void judge(const struct comparer *comparer, uint32_t row, struct change *change) {
    if (isnan(comparer->request->limit))
        return;
    const struct gate *gate = &comparer->comparison->gate;
    struct gate_row judged = gate_row_of(comparer, row, comparer->request->part);
    double weight = size_of_costs(judged.costs) / comparer->all_costs;
    change->verdict = gate_judge(gate, &judged, weight);
    if (change->verdict == VERDICT_UNCONFIRMED)
        change->runs_needed = gate_runs_needed(gate, &judged, weight);
}

/* A few samples may all have met a vector loop's remainder. */
static void compare_vectors(const struct comparer *comparer, uint32_t row, struct change *change) {
    const double least_samples = 5;
    struct comparison *comparison = comparer->comparison;
    struct repeated_cost costs[SIDES];
    get_costs(comparer, row, SUMMARY_INCLUSIVE, costs);
    bool has_samples = true;
    for (size_t side = 0; side < SIDES; side++) {
        double cost = costs[side].cost.mean;
        has_samples &= cost * cost >= least_samples * costs[side].sampling_variance;
        change->mixes[side] =
            *series_mix(&comparison->sides[side], row_on_side(comparer, row, side));
    }
    struct buffer text = {0};
    if (has_samples)
        row_mix_add_change(&text, &change->mixes[SIDE_A], &change->mixes[SIDE_B]);
    change->vectors = series_keep(&comparison->series, buffer_text(&text));
    array_free(&text);
}

static struct change change_of(const struct comparer *comparer, uint32_t row) {
    static const char *const marks[] = {"", "offset", "unconfirmed", "over"};
    const struct comparison_request *request = comparer->request;
    struct change change = {.place = rows_place(&comparer->comparison->series.rows, row)};
    judge(comparer, row, &change);
    compare_vectors(comparer, row, &change);
    for (enum summary_part part = 0; part < SUMMARY_PARTS; part++) {
        struct repeated_cost costs[SIDES];
        get_costs(comparer, row, part, costs);
        change.parts[part] = difference_of(comparer, costs);
    }
    if (change.verdict != VERDICT_PASSED)
        change.parts[request->part].is_noise = false; /* its share may have shown it */
    change.is_over = change.verdict == VERDICT_OVER;
    change.is_noise =
        change.verdict == VERDICT_PASSED && change.parts[comparison_shown_part(request)].is_noise;
    change.mark = change.is_noise ? "noise" : marks[change.verdict];
    return change;
}

static bool is_compared(const struct comparer *comparer, uint32_t row) {
    const struct series_group *sides = comparer->comparison->sides;
    if (has_cost(&sides[SIDE_B], row))
        return true;
    return has_cost(&sides[SIDE_A], row) && !(comparer->partners && comparer->partners[row]);
}

/* NaN for a row that is not worth showing. Noise gets weights below 0, so that it ranks last. */
static double weigh(const struct comparer *comparer, const struct change *change) {
    const struct comparison_request *request = comparer->request;
    const struct difference *judged = &change->parts[request->part];
    double size =
        fmax(fabs(change->parts[comparison_shown_part(request)].change), fabs(judged->change));
    bool is_small = (request->floor > 0 || !request->shows_unchanged) && size <= request->floor;
    bool is_hidden = isinf(request->threshold) ? change->verdict == VERDICT_PASSED
                                               : size < comparer->total * request->threshold / 100;
    if (change->verdict < VERDICT_UNCONFIRMED && (is_small || is_hidden))
        return NAN;
    bool is_noise = change->is_noise && (judged->is_noise || judged->change == 0);
    return is_noise || size == 0 ? -1 / size : size;
}

static void prepare_gate(struct comparer *comparer) {
    struct comparison *comparison = comparer->comparison;
    const struct comparison_request *request = comparer->request;
    struct gate_row total = gate_row_of(comparer, 0, SUMMARY_INCLUSIVE);
    struct gate_rows exclusive = {0};
    comparer->all_costs = size_of_costs(total.costs);
    for (uint32_t row = 1; row < comparison->series.rows.count; row++) {
        if (!is_compared(comparer, row))
            continue;
        array_push(&exclusive, gate_row_of(comparer, row, SUMMARY_EXCLUSIVE));
        if (!request->is_total_only)
            comparer->all_costs += size_of_costs(gate_row_of(comparer, row, request->part).costs);
    }
    gate_init(&comparison->gate, request->limit, request->floor, comparison->sides, &total,
              &exclusive);
    array_free(&exclusive);
}

static void list_changes(struct comparer *comparer) {
    struct comparison *comparison = comparer->comparison;
    const struct comparison_request *request = comparer->request;
    size_t count = comparison->series.rows.count;
    double *weights = allocate(count, sizeof *weights);
    bool *is_kept = allocate(count, sizeof *is_kept);
    for (uint32_t row = 1; row < count; row++) {
        weights[row] = NAN;
        if (!is_compared(comparer, row))
            continue;
        struct change change = change_of(comparer, row);
        const struct difference *judged = &change.parts[request->part];
        comparison->compared += judged->a != 0 || judged->b != 0;
        comparison->verdicts[change.verdict]++;
        comparison->runs_needed = MAX(comparison->runs_needed, change.runs_needed);
        weights[row] = weigh(comparer, &change);
        is_kept[row] = change.verdict >= VERDICT_UNCONFIRMED;
    }
    struct ranking ranking = ranking_make(&(struct ranking_request){
        .rows = &comparison->series.rows,
        .weights = weights,
        .is_kept = is_kept,
        .least = -INFINITY,
        .most = request->most,
        .is_tree = request->by == VIEW_PATHS,
    });
    array_reserve(&comparison->list, ranking.rows.count);
    for (size_t i = 0; i < ranking.rows.count; i++)
        array_push(&comparison->list, change_of(comparer, ranking.rows.items[i]));
    comparison->left_out = ranking.left_out;
    array_free(&ranking.rows);
    free(weights);
    free(is_kept);
}

static bool read_sides(struct comparison *comparison, const struct comparison_request *request,
                       struct error *error) {
    const struct operands *paths = request->paths;
    ARRAY(struct series_input) inputs = {0};
    for (size_t i = 0; i < MAX(paths[SIDE_A].count, paths[SIDE_B].count); i++) {
        for (size_t side = 0; side < SIDES; side++) {
            if (i < paths[side].count)
                array_push(&inputs, (struct series_input){paths[side].items[i], side});
        }
    }
    struct series_request reading = {
        .inputs = inputs.items,
        .input_count = inputs.count,
        .loader = request->loader,
        .preparation = request->preparation,
        .metrics = request->metrics,
        .by = request->by,
        .by_function = request->by_function ? &request->by_function->series : NULL,
        .is_for_scaling = request->scaling != SCALING_NONE,
        .needs_sizes = request->scaling == SCALING_WEAK,
        .needs_ranks = !isnan(request->limit),
        .needs_work = !isnan(request->limit) || request->scaling != SCALING_NONE,
        .needs_cost = !isnan(request->limit),
    };
    bool done = series_read(&comparison->series, &reading, error);
    array_free(&inputs);
    return done;
}

/* Sums do not say how many ranks they hold. */
static bool check_same_ranks(const struct series_group *sides, struct error *error) {
    const struct series_group *a = &sides[SIDE_A];
    const struct series_group *b = &sides[SIDE_B];
    if (!a->size.ranks || !b->size.ranks)
        return true;
    if (a->size.ranks != b->size.ranks)
        return fail(error,
                    "the numbers of ranks differ: %s has %zu and %s has %zu; to gate a scaling "
                    "loss, add --scaling",
                    a->label, a->size.ranks, b->label, b->size.ranks);
    return a->first_rank == b->first_rank ||
           fail(error, "the ranks differ: those of %s start at %u, and those of %s at %u", a->label,
                a->first_rank, b->label, b->first_rank);
}

static void apply_scaling(struct comparison *comparison, enum scaling_kind scaling) {
    const struct series_group *sides = comparison->sides;
    comparison->is_across_ranks = sides[SIDE_A].size.ranks > 1 || sides[SIDE_B].size.ranks > 1;
    for (size_t side = 0; side < SIDES; side++) {
        struct run_size size = sides[side].size;
        size_t workers = comparison->is_across_ranks ? size.ranks : size.threads;
        comparison->shares[side] = scaling == SCALING_WEAK ? MAX(workers, 1) : 1;
    }
    comparison->efficiency =
        scaling == SCALING_NONE ? NAN : scaling_efficiency(scaling, &sides[SIDE_A], &sides[SIDE_B]);
}

static bool compare_sides(struct comparison *comparison, const struct comparison_request *request,
                          struct error *error) {
    comparison->sides = comparison->series.groups.items;
    bool has_gate = !isnan(request->limit);
    if (has_gate && request->scaling == SCALING_NONE && !check_same_ranks(comparison->sides, error))
        return false;
    const struct metric *metric = &comparison->sides[SIDE_A].metric;
    comparison->is_time = metric_seconds(metric) != 0;
    apply_scaling(comparison, request->scaling);
    comparison->lacks_work = warn_of_lost_work(&(struct work_check){
        &comparison->sides[SIDE_A], &comparison->sides[SIDE_B], (double)comparison->shares[SIDE_A],
        (double)comparison->shares[SIDE_B], .shares_rows = !view_has_lines(request->by)});
    if (comparison->lacks_work)
        comparison->efficiency = NAN;
    struct comparer comparer = {.comparison = comparison, .request = request};
    if (view_has_lines(request->by))
        comparer.partners = match_lines(&comparison->series);
    struct repeated_cost totals[SIDES];
    get_costs(&comparer, 0, SUMMARY_INCLUSIVE, totals);
    comparer.total = metric_has_shares(metric) ? fabs(totals[SIDE_A].cost.mean) : 0;
    if (has_gate)
        prepare_gate(&comparer);
    comparison->total = change_of(&comparer, 0);
    comparison->runs_needed = comparison->total.runs_needed;
    for (size_t side = 0; side < SIDES; side++)
        comparison->has_intervals |=
            comparison->sides[side].runs > 1 || totals[side].sampling_variance > 0;
    if (!request->is_total_only)
        list_changes(&comparer);
    free(comparer.partners);
    return true;
}

bool comparison_make(struct comparison *comparison, const struct comparison_request *request,
                     struct error *error) {
    struct comparison_request flat = *request;
    flat.by = VIEW_FUNCTION;
    *comparison = (struct comparison){0};
    return read_sides(comparison, request, error) && compare_sides(comparison, request, error) &&
           (!request->by_function || compare_sides(request->by_function, &flat, error));
}

void comparison_free(struct comparison *comparison) {
    series_free(&comparison->series);
    gate_free(&comparison->gate);
    array_free(&comparison->list);
}
