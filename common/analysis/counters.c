#include "analysis/counters.h"

#include "base/text.h"

/* These say what a variable is like, not what happened to it, and so come after its counters. */
static bool is_description(const struct metric *metric) {
    static const char *const others[] = {"ELEMENTS", "EVENT SQUARES"};
    return !metric_adds_up(metric) ||
           text_find(others, LENGTH(others), metric_name_in_group(metric)) >= 0;
}

static int compare_values(const void *left, const void *right) {
    const struct finding *a = left;
    const struct finding *b = right;
    int order = COMPARE(a->is_description, b->is_description);
    order = order ? order : COMPARE(b->inclusive.sum, a->inclusive.sum);
    order = order ? order : strverscmp(a->place.name, b->place.name);
    return order ? order : strcmp(a->metric, b->metric);
}

static int compare_variables(const void *left, const void *right) {
    int order = strverscmp(((const struct finding *)left)->place.name,
                           ((const struct finding *)right)->place.name);
    return order ? order : compare_values(left, right);
}

static void add_counter(struct findings *findings, const struct question *question, uint32_t row,
                        const struct metric *metric, double inclusive, double exclusive) {
    struct finding finding = {.place = findings->view.rows.items[row],
                              .inclusive.sum = inclusive,
                              .exclusive.sum = exclusive,
                              .metric = metric->name,
                              .is_description = is_description(metric)};
    const regex_t *pattern = question->view.pattern;
    if (row != 0 && (!pattern || pattern_matches(pattern, finding.place.name)))
        array_push(&findings->list, finding);
}

/* Joins the threads' own values by row. */
static void gather(const struct run *run, const struct view *view,
                   struct accumulator_table *table) {
    for (const struct accumulator_table *sums = run->sums; sums < run->sums + RUN_SHARES; sums++) {
        for (size_t i = 0; i < sums->rows.count; i++) {
            struct row_key key = sums->rows.items[i];
            uint32_t row = view->contexts[key.key].owner;
            if (row)
                accumulator_join(accumulator_table_row(table, row, key.metric),
                                 accumulator_table_at(sums, i));
        }
    }
}

/* Adds the figures that do not add up, and so were not propagated. */
static void add_extremes(struct findings *findings, const struct run *run,
                         const struct question *question) {
    struct accumulator_table own = {.width = 1};
    gather(run, &findings->view, &own);
    for (size_t i = 0; i < own.rows.count; i++) {
        struct row_key key = own.rows.items[i];
        const struct metric *metric = metrics_get(&run->dataset.metrics, key.metric);
        const struct accumulator *values = accumulator_table_at(&own, i);
        double value = metric->combination == COMBINED_LEAST ? values->least : values->greatest;
        if (metric->combination != COMBINED_SUM)
            add_counter(findings, question, key.key, metric, value, value);
    }
    accumulator_table_free(&own);
}

void counters_list(struct findings *findings, const struct inquiry *inquiry,
                   const struct question *question, const struct accumulator_table *sums) {
    for (size_t i = 0; i < sums->rows.count; i++) {
        struct row_key key = sums->rows.items[i];
        const struct accumulator *parts = accumulator_table_at(sums, i);
        add_counter(findings, question, key.key,
                    metrics_get(&inquiry->run->dataset.metrics, key.metric),
                    parts[SUMMARY_INCLUSIVE].sum, parts[SUMMARY_EXCLUSIVE].sum);
    }
    add_extremes(findings, inquiry->run, question);
    array_sort(&findings->list, compare_values);
    if (question->most && findings->list.count > question->most) {
        findings->left_out = findings->list.count - question->most;
        findings->list.count = question->most;
    }
    if (question->sort == SORT_NAME)
        array_sort(&findings->list, compare_variables);
}
