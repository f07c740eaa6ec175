#include "format/experiment/columns.h"

#include "format/experiment/statistics.h"

const char *const part_words[SUMMARY_PARTS] = {"inclusive", "exclusive"};
const char *const part_suffixes[SUMMARY_PARTS] = {" (I)", " (E)"};

/* hpcprof's formulas, but never NaN: not from a variance that rounding took below 0, nor on an
 * element without cost. Such an element then needs no N, which is most of hpcprof's file. */
#define MEAN "A / max(N, 1)"
#define DEVIATION "sqrt(max((B / max(N, 1)) - pow(" MEAN ", 2), 0))"
#define PER_MEAN " / max(abs(" MEAN "), pow(0.1, 300))"

const struct statistic xml_statistics[STATISTICS] = {
    {"Sum", "Sum", XML_SUM, FIGURE_SUM, "sum(A, A)", "A"},
    {"Mean", "Mean", XML_STATISTICS, FIGURE_SUM, "sum(A, A)", MEAN},
    {"StdDev", "Standard deviation", XML_STATISTICS, FIGURE_SUM, "sum(A, A)", DEVIATION},
    {"CfVar", "Coefficient of variation", XML_STATISTICS, FIGURE_SUM, "sum(A, A)",
     DEVIATION PER_MEAN},
    {"%CfVar", "Coefficient of variation in percent", XML_PERCENT_CFVAR, FIGURE_SUM, "sum(A, A)",
     "(100 * " DEVIATION ")" PER_MEAN},
    {"Min", "Least non-zero value", XML_STATISTICS, FIGURE_LEAST, "min(A, A)", "A"},
    {"Max", "Maximum", XML_STATISTICS, FIGURE_GREATEST, "max(A, A)", "A"},
};

static void plan_block(struct columns *columns, unsigned selection) {
    for (size_t which = 0; which < STATISTICS; which++) {
        const struct statistic *statistic = &xml_statistics[which];
        if (!(statistic->selected_by & selection))
            continue;
        struct statistic_column column = {.statistic = (uint8_t)which,
                                          .figure = (uint8_t)statistic->figure};
        column.is_linear = statistic->figure == FIGURE_SUM && !statistic_uses(statistic, 'B');
        array_push(&columns->block, column);
        for (const char *operand = "BN"; *operand; operand++) {
            if (!statistic_uses(statistic, *operand))
                continue;
            column.offset++;
            column.figure = *operand == 'B' ? FIGURE_SQUARES : FIGURE_PROFILES;
            array_push(&columns->block, column);
        }
    }
}

/* An inclusive formula needs the inclusive column of every operand. */
static void plan_parts(struct columns *columns, const struct metrics *metrics) {
    for (uint32_t id = 0; id < metrics_count(metrics); id++)
        columns->has_inclusive[id] = !metric_counts_frames(metrics_get(metrics, id));
    for (size_t i = 0; i < columns->derived.list.count; i++) {
        const struct derived_metric *derived = &columns->derived.list.items[i];
        columns->formulas[derived->metric] = &derived->formula;
        columns->has_inclusive[derived->metric] = true;
        for (size_t step = 0; step < derived->formula.steps.count; step++) {
            if (derived->formula.steps.items[step].operation == FORMULA_METRIC)
                columns->has_inclusive[derived->formula.steps.items[step].metric] = true;
        }
    }
}

struct column_pair column_pair_claim(uint32_t *count, bool has_inclusive, size_t width) {
    struct column_pair pair = {{NO_COLUMN, NO_COLUMN}};
    for (size_t part = has_inclusive ? 0 : 1; width && part < SUMMARY_PARTS; part++) {
        pair.first[part] = *count;
        *count += (uint32_t)width;
    }
    return pair;
}

static void plan_summaries(struct columns *columns, const struct metrics *metrics) {
    for (uint32_t id = 0; id < metrics_count(metrics); id++) {
        size_t width = columns->formulas[id] ? MIN(columns->block.count, 1) : columns->block.count;
        columns->summaries[id] =
            column_pair_claim(&columns->count, columns->has_inclusive[id],
                              metric_adds_up(metrics_get(metrics, id)) ? width : 0);
    }
}

void columns_select(const struct columns *columns, bool *is_present) {
    const struct metrics *metrics = &columns->survey->dataset->metrics;
    for (uint32_t id = 0; id < metrics_count(metrics); id++) {
        const struct formula *formula = columns->formulas[id];
        is_present[id] = formula || (is_present[id] && metric_adds_up(metrics_get(metrics, id)));
        for (size_t i = 0; formula && i < formula->steps.count; i++) {
            const struct formula_step *step = &formula->steps.items[i];
            is_present[id] &= step->operation != FORMULA_METRIC || is_present[step->metric];
        }
    }
}

/* hpcviewer makes two columns of a raw one, and would confuse the second with another of that id.
 * So a raw column takes two ids like any other. */
static void plan_threads(struct columns *columns, size_t metric_count) {
    bool *is_present = allocate(metric_count + 1, sizeof *is_present);
    array_push(&columns->thread_starts, 0);
    for (size_t i = 0; i < columns->survey->profiles.count; i++) {
        const struct profile *profile = &columns->survey->profiles.items[i].profile;
        memset(is_present, 0, metric_count * sizeof *is_present);
        for (size_t j = 0; j < profile->metrics.count; j++)
            is_present[profile->metrics.items[j]] = true;
        columns_select(columns, is_present);
        for (uint32_t id = 0; id < metric_count; id++) {
            if (!is_present[id])
                continue;

            struct thread_column column = {
                id, column_pair_claim(&columns->count, columns->has_inclusive[id], 1)};
            array_push(&columns->threads, column);
        }
        array_push(&columns->thread_starts, columns->threads.count);
    }
    free(is_present);
}

/* Whether the formula of a sum is the sum of the formulas. To be safe, only for plain sums and
 * differences of metrics, such as hpcrun's own. */
static bool is_additive(const struct formula *formula) {
    for (size_t i = 0; i < formula->steps.count; i++) {
        enum operation operation = formula->steps.items[i].operation;
        if (operation != FORMULA_METRIC && operation != FORMULA_ADD &&
            operation != FORMULA_SUBTRACT)
            return false;
    }
    return true;
}

/* hpcviewer adds raw columns up, so it would miss what pruning has removed. It also gets the totals
 * of formulas and statistics wrong once there is a raw column. */
static bool can_be_raw(const struct columns *columns, const struct experiment_options *options) {
    for (size_t i = 0; i < columns->derived.list.count; i++) {
        if (!is_additive(&columns->derived.list.items[i].formula))
            return false;
    }
    return options->columns == XML_THREADS && options->prune_percent == 0;
}

bool columns_init(struct columns *columns, const struct survey *survey,
                  const struct experiment_options *options, struct error *error) {
    const struct metrics *metrics = &survey->dataset->metrics;
    size_t room = metrics_count(metrics) + 1;

    *columns = (struct columns){.survey = survey,
                                .formulas = allocate(room, sizeof(const struct formula *)),
                                .has_inclusive = allocate(room, sizeof *columns->has_inclusive),
                                .summaries = allocate(room, sizeof *columns->summaries)};
    if (!derived_metrics_bind(&columns->derived, metrics, error))
        return false;
    columns->are_threads_raw = can_be_raw(columns, options);
    plan_block(columns, options->columns);
    plan_parts(columns, metrics);
    plan_summaries(columns, metrics);
    if (options->columns & XML_THREADS)
        plan_threads(columns, metrics_count(metrics));
    for (uint32_t id = 0; id < columns->count; id++)
        array_push(&columns->tags, value_tag_of(id));
    return true;
}

void columns_free(struct columns *columns) {
    derived_metrics_free(&columns->derived);
    free(columns->formulas);
    free(columns->has_inclusive);
    free(columns->summaries);
    array_free(&columns->block);
    array_free(&columns->tags);
    array_free(&columns->threads);
    array_free(&columns->thread_starts);
}
