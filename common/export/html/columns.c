#include "export/html/columns.h"

#include <inttypes.h>

bool columns_init(struct columns *columns, const struct run *run, const char *metric,
                  struct error *error) {
    *columns = (struct columns){.run = run, .metric_count = metrics_count(&run->dataset.metrics)};
    if (!shown_metrics_choose(&columns->shown, run, metric, true, error))
        return false;
    columns->of_metric = allocate(columns->metric_count, sizeof(uint32_t));
    for (uint32_t column = 0; column < columns_count(columns); column++)
        columns->of_metric[columns->shown.ids.items[column]] = column + 1;
    if (run->keeps_values && !run->has_sums)
        thread_sets_list(&columns->sets, run, NULL, ACROSS_RANKS_IF_MANY);
    struct cost_request request = {columns->shown.ids.items,
                                   .metric_count = columns_count(columns)};
    return metric_costs_init(&columns->costs, run, &request, error);
}

void columns_free(struct columns *columns) {
    shown_metrics_free(&columns->shown);
    metric_costs_free(&columns->costs);
    free(columns->of_metric);
    thread_sets_free(&columns->sets);
}

static void add_cost(const struct columns *columns, struct row_key key, double inclusive,
                     double self, struct column_costs *list) {
    uint32_t number = columns->of_metric[key.metric];
    if (number && !isnan(inclusive + self) && (inclusive != 0 || self != 0))
        array_push(list, (struct column_cost){key.key, number - 1, inclusive, self});
}

static void add_formulas(struct columns *columns, const struct accumulator_table *sums,
                         struct column_costs *list) {
    const struct derived_metrics *formulas = &columns->shown.derived;
    struct metric_costs *costs = &columns->costs;
    struct id_map seen = {0};
    for (size_t i = 0; formulas->list.count && i < sums->rows.count; i++) {
        uint32_t row = sums->rows.items[i].key;
        bool is_new;
        id_map_number(&seen, row, &is_new);
        for (size_t which = 0; is_new && which < formulas->list.count; which++) {
            uint32_t metric = formulas->list.items[which].metric;
            add_cost(columns, (struct row_key){.key = row, .metric = metric},
                     metric_costs_value(costs, sums, row, metric, SUMMARY_INCLUSIVE),
                     metric_costs_value(costs, sums, row, metric, SUMMARY_EXCLUSIVE), list);
        }
    }
    id_map_free(&seen);
}

void columns_list_sums(struct columns *columns, const struct view *view,
                       struct column_costs *list) {
    struct accumulator_table sums = tally_sums(&columns->costs, view);
    list->count = 0;
    for (size_t i = 0; i < sums.rows.count; i++) {
        const struct accumulator *parts = accumulator_table_at(&sums, i);
        add_cost(columns, sums.rows.items[i], parts[SUMMARY_INCLUSIVE].sum,
                 parts[SUMMARY_EXCLUSIVE].sum, list);
    }
    add_formulas(columns, &sums, list);
    accumulator_table_free(&sums);
}

void columns_list_tally(struct columns *columns, const struct tally *tally,
                        struct column_costs *list) {
    list->count = 0;
    for (size_t i = 0; i < tally->list.count; i++) {
        const struct row_cost *cost = &tally->list.items[i];
        add_cost(columns, (struct row_key){.key = cost->row, .metric = cost->metric},
                 cost->parts[SUMMARY_INCLUSIVE], cost->parts[SUMMARY_EXCLUSIVE], list);
    }
    if (columns->shown.derived.list.count) {
        struct accumulator_table sums = {.width = SUMMARY_PARTS};
        tally_add_to_table(tally, &sums);
        add_formulas(columns, &sums, list);
        accumulator_table_free(&sums);
    }
}

char *columns_set_name(const struct columns *columns, size_t set) {
    const struct run_thread *owner = &columns->sets.list.items[set].common;
    if (columns->sets.are_ranks)
        return thread_set_name(&columns->sets, set);
    return owner->pid ? format_string("pid %" PRIu64 " thread %u", owner->pid, owner->thread)
                      : format_string("thread %u", owner->thread);
}
