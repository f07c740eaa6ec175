#include "report/metric_columns.h"

#include "report/sections.h"

static void *keep(struct metric_columns *columns, void *memory) {
    array_push(&columns->memory, memory);
    return memory;
}

static void find_totals(struct metric_columns *columns, struct metric_costs *costs) {
    for (size_t i = 0; i < costs->metrics.count; i++)
        array_push(&columns->totals, metric_costs_total_of(costs, costs->metrics.items[i]));
}

static double *list_costs(struct metric_columns *columns, struct metric_costs *costs,
                          const struct result *result, uint32_t metric, enum summary_part part) {
    double *values = keep(columns, allocate(result->rows.count, sizeof *values));
    for (size_t i = 0; i < result->rows.count; i++)
        values[i] =
            metric_costs_value(costs, &result->sums, result->rows.items[i].key, metric, part);
    return values;
}

static void add_metric_text(struct metric_columns *columns, struct table *table,
                            const struct metric *metric, double total, double *values) {
    double *percents = keep(columns, allocate(table->count, sizeof *percents));
    double seconds = metric_seconds(metric);
    bool is_whole = seconds == 0;
    for (size_t i = 0; i < table->count; i++) {
        percents[i] = metric_has_shares(metric) ? percent_of(values[i], total) : NAN;
        is_whole &= isnan(values[i]) || values[i] == floor(values[i]);
        values[i] *= seconds != 0 ? seconds : 1;
    }
    size_t length = seconds != 0 ? metric_stem_length(metric->name) : strlen(metric->name);
    char *title = keep(columns, copy_bytes(metric->name, length));
    unsigned decimals = is_whole ? 0 : decimals_for(seconds != 0 ? total * seconds : total);
    array_push(&table->columns, (struct column){title, CELL_NUMBER, .values = values, decimals});
    array_push(&table->columns, (struct column){"", CELL_PERCENT, .values = percents});
}

/* A table of ranks, of imbalance or of statistics keeps its columns for the leading metric. */
void metric_columns_add_text(struct metric_columns *columns, struct table *table,
                             struct metric_costs *costs, const struct query *query,
                             const struct result *result) {
    enum summary_part part = query_sorted_part(query);
    bool is_plain = !view_lists_threads(query->view.kind) && !query->has_statistics;
    find_totals(columns, costs);
    if (is_plain) {
        table->columns.count = 0;
        section_add_set_columns(table, query, result);
    }
    if (is_plain && !result->view.has_only_own_costs)
        table->label_title =
            keep(columns, format_string("%s, %s", table->label_title,
                                        part == SUMMARY_INCLUSIVE ? "inclusive" : "exclusive"));
    for (size_t i = is_plain ? 0 : 1; i < costs->metrics.count; i++) {
        uint32_t metric = costs->metrics.items[i];
        add_metric_text(columns, table, run_metric(costs->run, metric), columns->totals.items[i],
                        list_costs(columns, costs, result, metric, part));
    }
}

void metric_columns_add_data(struct metric_columns *columns, struct table *table,
                             struct metric_costs *costs, const struct result *result) {
    static const char *const part_names[SUMMARY_PARTS] = {"inclusive", "exclusive"};
    find_totals(columns, costs);
    for (size_t i = 0; i < costs->metrics.count; i++) {
        uint32_t metric = costs->metrics.items[i];
        for (enum summary_part part = 0; part < SUMMARY_PARTS; part++) {
            char *title =
                format_string("%s:%s", part_names[part], run_metric(costs->run, metric)->name);
            struct column column = {keep(columns, title), CELL_COST,
                                    .values = list_costs(columns, costs, result, metric, part)};
            array_push(&table->columns, column);
        }
    }
}

void metric_columns_free(struct metric_columns *columns) {
    for (size_t i = 0; i < columns->memory.count; i++)
        free(columns->memory.items[i]);
    array_free(&columns->memory);
    array_free(&columns->totals);
}
