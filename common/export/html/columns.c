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
    return true;
}

bool columns_add_up(struct columns *columns, struct error *error) {
    struct cost_request request = {columns->shown.ids.items,
                                   .metric_count = columns_count(columns)};
    return metric_costs_init(&columns->costs, columns->run, &request, error);
}

void columns_free(struct columns *columns) {
    shown_metrics_free(&columns->shown);
    metric_costs_free(&columns->costs);
    free(columns->of_metric);
    thread_sets_free(&columns->sets);
}

char *columns_set_name(const struct columns *columns, size_t set) {
    const struct run_thread *owner = &columns->sets.list.items[set].common;
    if (columns->sets.are_ranks)
        return thread_set_name(&columns->sets, set);
    return owner->pid ? format_string("pid %" PRIu64 " thread %u", owner->pid, owner->thread)
                      : format_string("thread %u", owner->thread);
}
