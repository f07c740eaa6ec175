#include "analysis/counters.h"

#include "base/text.h"
#include "metric/choice.h"

/* These say what a variable is like, not what happened to it, and so come after its counters. */
static bool is_description(const char *name) {
    static const char *const others[] = {"ELEMENTS", "EVENT SQUARES"};
    return metric_combination(name) != COMBINED_SUM || text_find(others, LENGTH(others), name) >= 0;
}

static int compare_values(const void *left, const void *right) {
    const struct finding *a = left;
    const struct finding *b = right;
    int order = COMPARE(is_description(a->metric), is_description(b->metric));
    order = order ? order : COMPARE(b->inclusive.sum, a->inclusive.sum);
    order = order ? order : strverscmp(a->place.name, b->place.name);
    return order ? order : strcmp(a->metric, b->metric);
}

static int compare_variables(const void *left, const void *right) {
    int order = strverscmp(((const struct finding *)left)->place.name,
                           ((const struct finding *)right)->place.name);
    return order ? order : compare_values(left, right);
}

/* Joins the threads' own values by row. Zeros are not stored, so it takes a variable's other
 * figures to tell how many threads have it. */
static void gather(const struct run *run, const struct view *view, struct accumulator_table *table,
                   uint64_t *populations) {
    for (const struct accumulator_table *sums = run->sums; sums < run->sums + RUN_SHARES; sums++) {
        for (size_t i = 0; i < sums->rows.count; i++) {
            uint32_t row = view->contexts[sums->rows.items[i].key].owner;
            if (!row)
                continue;
            struct accumulator *all = accumulator_table_row(table, row, sums->rows.items[i].metric);
            accumulator_join(all, accumulator_table_at(sums, i));
            populations[row] = MAX(populations[row], all->count);
        }
    }
}

void counters_list(struct findings *findings, const struct inquiry *inquiry,
                   const struct question *question, const struct accumulator_table *sums) {
    struct accumulator_table own = {.width = 1};
    uint64_t *populations = allocate(findings->view.rows.count, sizeof *populations);
    gather(inquiry->run, &findings->view, &own, populations);
    for (size_t i = 0; i < sums->rows.count; i++) {
        struct row_key key = sums->rows.items[i];
        const struct metric *metric = metrics_get(&inquiry->run->dataset.metrics, key.metric);
        const struct accumulator *parts = accumulator_table_at(sums, i);
        struct finding finding = {.place = findings->view.rows.items[key.key],
                                  .inclusive.sum = parts[SUMMARY_INCLUSIVE].sum,
                                  .exclusive.sum = parts[SUMMARY_EXCLUSIVE].sum,
                                  .metric = metric->name};
        const struct accumulator *values = accumulator_table_find(&own, key.key, key.metric);
        if (values && metric_combination(metric->name) != COMBINED_SUM) {
            struct statistics range = accumulator_statistics(values, populations[key.key]);
            finding.inclusive.sum =
                metric_combination(metric->name) == COMBINED_LEAST ? range.min : range.max;
            finding.exclusive.sum = finding.inclusive.sum;
        }
        const regex_t *pattern = question->view.pattern;
        if (key.key != 0 && (!pattern || pattern_matches(pattern, finding.place.name)))
            array_push(&findings->list, finding);
    }
    array_sort(&findings->list, compare_values);
    if (question->most && findings->list.count > question->most) {
        findings->left_out = findings->list.count - question->most;
        findings->list.count = question->most;
    }
    if (question->sort == SORT_NAME)
        array_sort(&findings->list, compare_variables);
    accumulator_table_free(&own);
    free(populations);
}
