#include "analysis/counters.h"

#include "base/text.h"

/* These say what a variable is like, not what happened to it, and so come after its counters. */
static bool is_description(const struct metric *metric) {
    static const char *const others[] = {"ELEMENTS", "EVENT SQUARES"};
    return !metric_adds_up(metric) ||
           text_find(others, LENGTH(others), metric_name_in_group(metric)) >= 0;
}

static int compare_values(const void *left, const void *right) {
    const struct result_row *a = left;
    const struct result_row *b = right;
    if (a->is_description != b->is_description)
        return COMPARE(a->is_description, b->is_description);
    if (a->inclusive.sum != b->inclusive.sum)
        return COMPARE(b->inclusive.sum, a->inclusive.sum);
    int order = strverscmp(a->place.name, b->place.name);
    return order ? order : strcmp(a->metric, b->metric);
}

static int compare_variables(const void *left, const void *right) {
    const struct result_row *a = left;
    const struct result_row *b = right;
    int order = strverscmp(a->place.name, b->place.name);
    return order ? order : compare_values(left, right);
}

static void add_counter(struct result *result, const struct query *query, uint32_t key,
                        const struct metric *metric, double inclusive, double exclusive) {
    struct result_row row = {.place = view_place(&result->view, key),
                             .key = key,
                             .inclusive.sum = inclusive,
                             .exclusive.sum = exclusive,
                             .metric = metric->name,
                             .is_description = is_description(metric)};
    const struct pattern *pattern = query->view.pattern;
    if (key != 0 && (!pattern || pattern_matches(pattern, row.place.name)))
        array_push(&result->rows, row);
}

/* Adds the figures that do not add up, and so were not propagated. */
static void add_extremes(struct result *result, const struct run *run, const struct query *query) {
    struct accumulator_table own = {.width = 1};
    for (size_t i = 0; i < run->extremes.rows.count; i++) {
        struct row_key key = run->extremes.rows.items[i];
        uint32_t row = result->view.contexts[key.key].owner;
        if (row)
            accumulator_join(accumulator_table_row(&own, row, key.metric),
                             accumulator_table_at(&run->extremes, i));
    }
    for (size_t i = 0; i < own.rows.count; i++) {
        struct row_key key = own.rows.items[i];
        const struct metric *metric = run_metric(run, key.metric);
        const struct accumulator *values = accumulator_table_at(&own, i);
        double value = metric->combination == COMBINED_LEAST ? values->least : values->greatest;
        add_counter(result, query, key.key, metric, value, value);
    }
    accumulator_table_free(&own);
}

void counters_list(struct result *result, const struct run *run, const struct query *query) {
    for (size_t i = 0; i < result->sums.count; i++) {
        const struct row_cost *cost = &result->sums.items[i];
        add_counter(result, query, cost->row, run_metric(run, cost->metric),
                    cost->parts[SUMMARY_INCLUSIVE], cost->parts[SUMMARY_EXCLUSIVE]);
    }
    add_extremes(result, run, query);
    array_sort(&result->rows, compare_values);
    if (query->most && result->rows.count > query->most) {
        result->left_out = result->rows.count - query->most;
        result->rows.count = query->most;
    }
    if (query->sort == SORT_NAME)
        array_sort(&result->rows, compare_variables);
}
