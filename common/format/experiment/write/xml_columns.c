#include "format/experiment/write/xml_columns.h"

static void plan_block(struct xml_columns *columns, unsigned selection) {
    for (size_t which = 0; which < STATISTICS; which++) {
        const struct xml_statistic *statistic = &xml_statistics[which];
        if (!(statistic->selected_by & selection))
            continue;
        struct statistic_column column = {.statistic = (uint8_t)which,
                                          .figure = (uint8_t)statistic->figure};
        column.needs = statistic_uses(statistic, 'B') ? FIGURE_SQUARES : column.figure;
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
static void plan_parts(struct xml_columns *columns, const struct metrics *metrics) {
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

/* A formula has no statistics, and neither has a sum of threads that came without them. */
static size_t summary_width(const struct xml_columns *columns, uint32_t metric) {
    const struct dataset *dataset = columns->index->dataset;
    if (!metric_adds_up(metrics_get(&dataset->metrics, metric)))
        return 0;
    bool has_only_sum = columns->formulas[metric] ||
                        summaries_population(&dataset->summaries, metric).sums == SUMS_UNCOUNTED;
    return has_only_sum ? MIN(columns->block.count, 1) : columns->block.count;
}

static void plan_summaries(struct xml_columns *columns, const struct metrics *metrics) {
    for (uint32_t id = 0; id < metrics_count(metrics); id++) {
        columns->widths[id] = (uint8_t)summary_width(columns, id);
        columns->summaries[id] =
            column_pair_claim(&columns->count, columns->has_inclusive[id], columns->widths[id]);
    }
}

void xml_columns_select(const struct xml_columns *columns, bool *is_present) {
    const struct metrics *metrics = &columns->index->dataset->metrics;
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
static void plan_threads(struct xml_columns *columns, size_t metric_count) {
    bool *is_present = allocate(metric_count + 1, sizeof *is_present);
    array_push(&columns->thread_starts, 0);
    for (size_t i = 0; i < columns->index->profiles.count; i++) {
        const struct profile *profile = &columns->index->profiles.items[i].profile;
        memset(is_present, 0, metric_count * sizeof *is_present);
        for (size_t j = 0; !profile->is_sum && j < profile->metrics.count; j++)
            is_present[profile->metrics.items[j]] = true;
        xml_columns_select(columns, is_present);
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

bool formula_is_additive(const struct formula *formula) {
    for (size_t i = 0; i < formula->steps.count; i++) {
        enum formula_operation operation = formula->steps.items[i].operation;
        if (operation != FORMULA_METRIC && operation != FORMULA_ADD &&
            operation != FORMULA_SUBTRACT)
            return false;
    }
    return true;
}

/* hpcviewer adds raw columns up, so it would miss what pruning has removed. It also gets the totals
 * of formulas and statistics wrong once there is a raw column. */
static bool can_be_raw(const struct xml_columns *columns, unsigned selection,
                       double prune_percent) {
    for (size_t i = 0; i < columns->derived.list.count; i++) {
        if (!formula_is_additive(&columns->derived.list.items[i].formula))
            return false;
    }
    return selection == XML_THREADS && prune_percent == 0 && !columns->index->is_pruned;
}

bool xml_columns_init(struct xml_columns *columns, const struct profile_index *index,
                      const struct experiment_options *options, struct error *error) {
    const struct metrics *metrics = &index->dataset->metrics;
    size_t room = metrics_count(metrics) + 1;

    *columns = (struct xml_columns){.index = index,
                                    .formulas = allocate(room, sizeof(const struct formula *)),
                                    .has_inclusive = allocate(room, sizeof *columns->has_inclusive),
                                    .widths = allocate(room, sizeof *columns->widths),
                                    .summaries = allocate(room, sizeof *columns->summaries)};
    if (!derived_metrics_bind(&columns->derived, metrics, error))
        return false;
    /* The cost of a sum of threads is in no thread's column. */
    unsigned selection = options->columns | (index->has_sum ? XML_SUM : 0);
    columns->are_threads_raw = can_be_raw(columns, selection, options->prune_percent);
    plan_block(columns, selection);
    plan_parts(columns, metrics);
    plan_summaries(columns, metrics);
    if (options->columns & XML_THREADS)
        plan_threads(columns, metrics_count(metrics));
    for (uint32_t id = 0; id < columns->count; id++)
        array_push(&columns->tags, value_tag_of(id));
    return true;
}

void xml_columns_free(struct xml_columns *columns) {
    derived_metrics_free(&columns->derived);
    free(columns->formulas);
    free(columns->has_inclusive);
    free(columns->widths);
    free(columns->summaries);
    array_free(&columns->block);
    array_free(&columns->tags);
    array_free(&columns->threads);
    array_free(&columns->thread_starts);
}
