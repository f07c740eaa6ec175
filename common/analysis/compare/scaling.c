#include "analysis/compare/scaling.h"

#include "analysis/compare/gate.h"
#include "analysis/compare/lost_work.h"
#include "analysis/ranking.h"

static const double LEAST_DEVIATIONS = 3; /* of sampling, for an imbalance to be real */

double scaling_efficiency(enum scaling_kind kind, const struct series_group *base,
                          const struct series_group *scaled) {
    if (kind == SCALING_WEAK)
        return percent_of(base->elapsed.mean, scaled->elapsed.mean);
    if (base->size.threads == 0)
        return NAN;
    return percent_of(base->elapsed.mean * (double)base->size.threads,
                      scaled->elapsed.mean * (double)scaled->size.threads);
}

static double divisor_of(const struct study *study, const struct series_group *group) {
    return study->kind == SCALING_WEAK ? (double)group->size.threads : 1;
}

static struct repeated_cost cost_at(const struct study *study, uint32_t row, size_t size) {
    const struct series_group *group = study->sizes.items[size].group;
    return series_cost(group, row, SUMMARY_EXCLUSIVE, divisor_of(study, group));
}

double study_function_cost(const struct study *study, size_t function, size_t size) {
    return cost_at(study, study->functions.items[function].row, size).cost.mean;
}

static int compare_sizes(const void *left, const void *right) {
    const struct study_size *a = left;
    const struct study_size *b = right;
    int order = COMPARE(a->threads, b->threads);
    return order ? order : COMPARE(a->ranks, b->ranks);
}

static void fill_size(struct study *study, size_t position) {
    const struct series_group *base = study->sizes.items[0].group;
    struct study_size *size = &study->sizes.items[position];
    const struct series_group *group = size->group;
    size->runs = (double)group->runs;
    size->cost = cost_at(study, 0, position).cost.mean;
    size->elapsed = group->elapsed.mean;
    size->elapsed_stddev = moments_stddev(group->elapsed, group->runs);
    size->efficiency = scaling_efficiency(study->kind, base, group);
    if (warn_of_lost_work(&(struct work_check){base, group, divisor_of(study, base),
                                               divisor_of(study, group), .shares_rows = true})) {
        size->efficiency = NAN;
        study->unfinished = study->unfinished ? study->unfinished : group;
    }
    size->speedup = size->efficiency / 100 * size->threads / (double)base->size.threads;
    size->efficiency_stddev = size->efficiency * size->elapsed_stddev / size->elapsed;
    size->speedup_stddev = size->speedup * size->elapsed_stddev / size->elapsed;
    size->load_balance = group->load_balance.mean;
    size->communication = group->communication.mean;
    for (size_t factor = 0; factor < FACTORS; factor++)
        size->factors[factor] = group->factors[factor].mean;
    for (size_t i = 0; i < MOST_ACTIVITIES; i++)
        size->activities[i] = group->activities[i].mean;
    if (isnan(size->elapsed) && !study->untimed)
        study->untimed = group;
}

static void list_sizes(struct study *study) {
    for (size_t i = 0; i < study->series.groups.count; i++) {
        const struct series_group *group = &study->series.groups.items[i];
        array_push(&study->sizes, (struct study_size){.place = place_named(""),
                                                      .group = group,
                                                      .ranks = (double)group->size.ranks,
                                                      .threads = (double)group->size.threads});
    }
    array_sort(&study->sizes, compare_sizes);
    for (size_t i = 0; i < study->sizes.count; i++)
        fill_size(study, i);
}

/* The slope of the least-squares line through the logarithms, over the sizes that have a cost. */
static double growth_exponent(const struct study *study, uint32_t row) {
    struct moments x = {0};
    double mean_y = 0;
    double covariance = 0;
    size_t count = 0;
    for (size_t size = 0; size < study->sizes.count; size++) {
        double cost = cost_at(study, row, size).cost.mean;
        if (cost <= 0)
            continue;
        double log_threads = log(study->sizes.items[size].threads);
        double distance = log_threads - x.mean;
        moments_add(&x, log_threads, ++count);
        mean_y += (log(cost) - mean_y) / (double)count;
        covariance += distance * (log(cost) - mean_y);
    }
    return x.m2 > 0 ? covariance / x.m2 : NAN;
}

/* 0 if sampling explains it. A few repeats that differ widely would hide any loss, so their spread
 * does not count. */
static double growth_of(const struct study *study, uint32_t row) {
    struct estimate ends[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        size_t size = side == SIDE_A ? 0 : study->sizes.count - 1;
        struct repeated_cost cost = cost_at(study, row, size);
        ends[side] = estimate_of_mean(cost.cost.mean,
                                      cost.sampling_variance / study->sizes.items[size].runs);
    }
    struct gap gap = gap_between(ends[SIDE_A], ends[SIDE_B]);
    return fabs(gap.size) > gap_margin(gap) + ROUNDING * fabs(ends[SIDE_A].moments.mean) ? gap.size
                                                                                         : 0;
}

/* The time that other threads lose while the busiest does more of a function's work than they. */
static double imbalance_at(const struct study *study, uint32_t row, size_t position) {
    const struct study_size *size = &study->sizes.items[position];
    struct repeated_cost cost = cost_at(study, row, position);
    double excess = cost.on_busiest * size->threads - cost.cost.mean;
    double noise = sqrt(cost.sampling_variance * (size->threads - 1) / size->runs);
    bool is_real = excess > LEAST_DEVIATIONS * noise + ROUNDING * cost.cost.mean;
    return is_real && cost_is_mostly_work(&cost) ? excess : 0;
}

static double imbalance_of(const struct study *study, uint32_t row) {
    return fmax(imbalance_at(study, row, study->sizes.count - 1) - imbalance_at(study, row, 0), 0);
}

static void list_functions(struct study *study, size_t most) {
    const struct series *series = &study->series;
    double *losses = allocate(series->rows.count, sizeof *losses);
    for (uint32_t row = 1; row < series->rows.count; row++) {
        double loss = growth_of(study, row) + imbalance_of(study, row);
        losses[row] = loss > 0 ? loss : NAN;
    }
    struct ranking ranking = ranking_make(
        &(struct ranking_request){.rows = &series->rows, .weights = losses, .most = most});
    for (size_t i = 0; i < ranking.rows.count; i++) {
        uint32_t row = ranking.rows.items[i];
        struct study_function function = {
            .place = rows_place(&series->rows, row),
            .row = row,
            .loss = losses[row],
            .imbalance = imbalance_of(study, row),
            .percent = percent_of(losses[row], array_last(&study->sizes).cost),
            .exponent = growth_exponent(study, row)};
        array_push(&study->functions, function);
    }
    study->left_out = ranking.left_out;
    array_free(&ranking.rows);
    free(losses);
}

bool study_make(struct study *study, const struct study_request *request, struct error *error) {
    *study = (struct study){.kind = request->kind};
    struct series_input *inputs = allocate(request->paths.count, sizeof *inputs);
    for (size_t i = 0; i < request->paths.count; i++)
        inputs[i].path = request->paths.items[i];
    struct series_request reading = {.inputs = inputs,
                                     .input_count = request->paths.count,
                                     .loader = request->loader,
                                     .preparation = request->preparation,
                                     .metrics = request->metrics,
                                     .by = VIEW_FUNCTION,
                                     .groups_by_size = true,
                                     .is_for_scaling = true,
                                     .needs_sizes = true,
                                     .needs_cost = true,
                                     .needs_ranks = true,
                                     .needs_work = true,
                                     .folds_runtimes = true};
    bool done = series_read(&study->series, &reading, error);
    free(inputs);
    if (!done)
        return false;
    list_sizes(study);
    list_functions(study, request->most);
    return true;
}

void study_free(struct study *study) {
    series_free(&study->series);
    array_free(&study->sizes);
    array_free(&study->functions);
}
