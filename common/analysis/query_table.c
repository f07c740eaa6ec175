#include "analysis/query_table.h"

#include "base/number.h"

#include <math.h>

#define AT(member) offsetof(struct result_row, member)
#define IN(part, member) ((part) + offsetof(struct figures, member))

static const struct {
    enum label label;
    const char *title;
} labels[] = {
    [VIEW_FUNCTION] = {LABEL_FUNCTION, "Function"},
    [VIEW_LOOP] = {LABEL_LINE, "Loop"},
    [VIEW_LINE] = {LABEL_LINE, "Line"},
    [VIEW_FILE] = {LABEL_PATH, "File"},
    [VIEW_MODULE] = {LABEL_PATH, "Module"},
    [VIEW_GROUP] = {LABEL_PATH, "Group"},
    [VIEW_VARIABLE] = {LABEL_FUNCTION, "Variable"},
    [VIEW_ACTIVITY] = {LABEL_PATH, "Activity"},
    [VIEW_CALL] = {LABEL_CALLER, "Call"},
    [VIEW_RANK] = {LABEL_NONE, ""},
    [VIEW_THREAD] = {LABEL_NONE, ""},
    [VIEW_PATHS] = {LABEL_FUNCTION, "Call tree"},
    [VIEW_CALLERS] = {LABEL_CALLER, "Function and its callers"},
};

static bool leads_with_inclusive(const struct query *query) {
    return query_sorted_part(query) == SUMMARY_INCLUSIVE;
}

static void add_share(struct table *table, const char *title, size_t figures) {
    table_add(table, title, CELL_COST, IN(figures, sum));
    table_add(table, "", CELL_PERCENT, IN(figures, percent));
    table_add(table, "", CELL_BAR, IN(figures, percent));
}

static void add_run(struct table *table, const char *title, const struct result *result) {
    if (result->sets.run_count > 1)
        table_add(table, title, CELL_TEXT, AT(run));
}

static void add_rank(struct table *table, const struct result *result) {
    table_add(table, result->sets.has_no_ranks ? "Process" : "Rank", CELL_COUNT, AT(rank));
}

static void add_thread_set_text(struct table *table, const struct query *query,
                                const struct result *result, size_t lead) {
    bool is_rank = query->view.kind == VIEW_RANK;
    add_rank(table, result);
    table_add(table, is_rank ? "Threads" : "Thread", CELL_COUNT,
              is_rank ? AT(threads) : AT(thread));
    if (!query->view.pattern) {
        add_share(table, "Cost", lead);
    } else if (leads_with_inclusive(query)) {
        add_share(table, "Incl.", lead);
        table_add(table, "Excl.", CELL_COST, AT(exclusive.sum));
    } else {
        add_share(table, "Excl.", lead);
        table_add(table, "Incl.", CELL_COST, AT(inclusive.sum));
    }
    table_add(table, "vs. mean", CELL_PERCENT_CHANGE, AT(excess_percent));
    table_add(table, "State", CELL_TEXT, AT(state));
    table_add_optional(table, "Program", CELL_TEXT, AT(program));
    table_add_optional(table, "PID", CELL_COUNT, AT(pid));
    table_add_optional(table, "Host", CELL_TEXT, AT(host));
}

static void add_imbalance_text(struct table *table, const struct result *result, size_t lead) {
    table_add(table, "Excess", CELL_MEAN, AT(excess));
    table_add(table, "", CELL_PERCENT_CHANGE, AT(excess_percent));
    table_add(table, "Mean", CELL_MEAN, IN(lead, mean));
    table_add(table, "Max", CELL_COST, IN(lead, max));
    add_rank(table, result);
    table_add(table, "Thread", CELL_COUNT, AT(thread));
}

static void add_statistics_text(struct table *table, const char *title, size_t lead) {
    table_add(table, title, CELL_COST, IN(lead, sum));
    table_add(table, "Mean", CELL_MEAN, IN(lead, mean));
    table_add(table, "Stddev", CELL_MEAN, IN(lead, stddev));
    table_add(table, "Min", CELL_COST, IN(lead, min));
    table_add(table, "Max", CELL_COST, IN(lead, max));
}

static void add_set_columns(struct table *table, const struct query *query,
                            const struct result *result) {
    if (!query->is_by_set)
        return;
    add_run(table, "Run", result);
    add_rank(table, result);
    table_add(table, "Thread", CELL_COUNT, AT(thread));
}

static double *list_costs(struct table *table, struct metric_costs *costs,
                          const struct result *result, uint32_t metric, enum summary_part part) {
    double *values = table_keep(table, allocate(result->rows.count, sizeof *values));
    for (size_t i = 0; i < result->rows.count; i++)
        values[i] =
            metric_costs_value(costs, &result->sums, result->rows.items[i].key, metric, part);
    return values;
}

static void add_metric_text(struct table *table, const struct metric *metric, double total,
                            double *values) {
    double *percents = table_keep(table, allocate(table->count, sizeof *percents));
    double seconds = metric_seconds(metric);
    bool is_whole = seconds == 0;
    for (size_t i = 0; i < table->count; i++) {
        percents[i] = metric_has_shares(metric) ? percent_of(values[i], total) : NAN;
        is_whole &= isnan(values[i]) || values[i] == floor(values[i]);
        values[i] *= seconds != 0 ? seconds : 1;
    }
    size_t length = seconds != 0 ? metric_stem_length(metric->name) : strlen(metric->name);
    char *title = table_keep(table, copy_bytes(metric->name, length));
    unsigned decimals = is_whole ? 0 : decimals_for(seconds != 0 ? total * seconds : total);
    array_push(&table->columns, (struct column){title, CELL_NUMBER, .values = values, decimals});
    array_push(&table->columns, (struct column){"", CELL_PERCENT, .values = percents});
}

void query_add_ratios(struct table *table, struct metric_costs *costs, const struct result *result,
                      enum summary_part part, bool is_for_data) {
    const size_t always_shown = 2;
    for (size_t i = 0; i < costs->ratios.count; i++) {
        const struct counter_ratio *ratio = &costs->ratios.items[i];
        double *values = list_costs(table, costs, result, ratio->dividend, part);
        const double *divisors = list_costs(table, costs, result, ratio->divisor, part);
        for (size_t row = 0; row < result->rows.count; row++)
            values[row] = counter_ratio_value(ratio, costs->run, values[row], divisors[row]);
        struct column column = {is_for_data ? ratio->key : ratio->title,
                                ratio->factor == 100 ? CELL_PERCENT : CELL_NUMBER,
                                .is_optional = i >= always_shown, .values = values, .decimals = 2};
        array_push(&table->columns, column);
    }
}

void query_add_metrics(struct table *table, struct metric_costs *costs, const struct result *result,
                       enum summary_part part, size_t first) {
    for (size_t i = first; i < costs->metrics.count; i++) {
        uint32_t metric = costs->metrics.items[i];
        add_metric_text(table, run_metric(costs->run, metric), metric_costs_total_of(costs, metric),
                        list_costs(table, costs, result, metric, part));
    }
}

/* A table of ranks, of imbalance or of statistics keeps its columns for the leading metric. */
static void add_metrics_text(struct table *table, struct metric_costs *costs,
                             const struct query *query, const struct result *result) {
    enum summary_part part = query_sorted_part(query);
    bool is_plain = !view_lists_threads(query->view.kind) && !query->has_statistics;
    if (is_plain) {
        table->columns.count = 0;
        add_set_columns(table, query, result);
    }
    if (is_plain && !result->view.has_only_own_costs)
        table->label_title =
            table_keep(table, format_string("%s, %s", table->label_title,
                                            part == SUMMARY_INCLUSIVE ? "inclusive" : "exclusive"));
    query_add_metrics(table, costs, result, part, is_plain ? 0 : 1);
}

static void add_metrics_data(struct table *table, struct metric_costs *costs,
                             const struct result *result) {
    static const char *const part_names[SUMMARY_PARTS] = {"inclusive", "exclusive"};
    for (size_t i = 0; i < costs->metrics.count; i++) {
        uint32_t metric = costs->metrics.items[i];
        for (enum summary_part part = 0; part < SUMMARY_PARTS; part++) {
            char *title =
                format_string("%s:%s", part_names[part], run_metric(costs->run, metric)->name);
            struct column column = {table_keep(table, title), CELL_COST,
                                    .values = list_costs(table, costs, result, metric, part)};
            array_push(&table->columns, column);
        }
    }
}

struct table view_labels(enum view_kind kind) {
    return (struct table){.label = labels[kind].label, .label_title = labels[kind].title};
}

struct table query_text_table(struct metric_costs *costs, const struct query *query,
                              const struct result *result) {
    enum view_kind kind = query->view.kind;
    struct table table = TABLE_OF(&result->rows);
    table.label = labels[kind].label;
    table.label_title = labels[kind].title;
    table.is_tree = view_is_tree(kind);
    if (query->is_hot_path)
        table.label_title = result->left_out ? "Hot path, abridged" : "Hot path";
    if (query->view.splits_mpi)
        table.label_title = "Kind of MPI call";
    bool is_inclusive = leads_with_inclusive(query);
    size_t lead = is_inclusive ? AT(inclusive) : AT(exclusive);
    size_t other = is_inclusive ? AT(exclusive) : AT(inclusive);
    if (costs->metric == NO_METRIC) {
        table_add(&table, "Value", CELL_COUNT, AT(inclusive.sum));
        table_add(&table, "Metric", CELL_TEXT, AT(metric));
    } else if (view_lists_threads(query->view.kind)) {
        add_run(&table, "Run", result);
        add_thread_set_text(&table, query, result, lead);
    } else if (query->is_imbalance) {
        add_imbalance_text(&table, result, lead);
        add_run(&table, "Run", result);
    } else if (query->has_statistics && (result->sets.list.count || result->summed_threads)) {
        add_statistics_text(&table, is_inclusive ? "Incl." : "Excl.", lead);
    } else if (result->view.has_only_own_costs) {
        add_set_columns(&table, query, result);
        add_share(&table, "Cost", lead);
    } else {
        add_set_columns(&table, query, result);
        add_share(&table, is_inclusive ? "Incl." : "Excl.", lead);
        if (kind != VIEW_CALLERS)
            table_add(&table, is_inclusive ? "Excl." : "Incl.", CELL_COST, IN(other, sum));
        if (!view_is_tree(kind))
            table_add_optional(&table, "", CELL_PERCENT, IN(other, percent));
        if (costs->calls != NO_METRIC)
            table_add(&table, "Calls", CELL_COUNT, AT(calls));
        if (view_has_mixes(kind))
            table_add(&table, "Vector", CELL_TEXT, AT(vectors));
        if (kind == VIEW_LOOP)
            table_add(&table, "Note", CELL_TEXT, AT(remark));
        else if (kind == VIEW_FUNCTION)
            table_add_optional(&table, "Note", CELL_TEXT, AT(remark));
    }
    if (costs->metrics.count > 1)
        add_metrics_text(&table, costs, query, result);
    if (!query->has_statistics)
        query_add_ratios(&table, costs, result, query_sorted_part(query), false);
    return table;
}

static void add_statistics_data(struct table *table) {
    table_add(table, "inclusive_mean", CELL_COST, AT(inclusive.mean));
    table_add(table, "inclusive_stddev", CELL_COST, AT(inclusive.stddev));
    table_add(table, "inclusive_min", CELL_COST, AT(inclusive.min));
    table_add(table, "inclusive_max", CELL_COST, AT(inclusive.max));
    table_add(table, "exclusive_mean", CELL_COST, AT(exclusive.mean));
    table_add(table, "exclusive_stddev", CELL_COST, AT(exclusive.stddev));
    table_add(table, "exclusive_min", CELL_COST, AT(exclusive.min));
    table_add(table, "exclusive_max", CELL_COST, AT(exclusive.max));
}

static void add_thread_set_data(struct table *table) {
    table_add(table, "rank", CELL_COUNT, AT(rank));
    table_add(table, "thread", CELL_COUNT, AT(thread));
    table_add(table, "threads", CELL_COUNT, AT(threads));
    table_add(table, "host", CELL_TEXT, AT(host));
    table_add(table, "pid", CELL_COUNT, AT(pid));
    table_add(table, "program", CELL_TEXT, AT(program));
    table_add(table, "state", CELL_TEXT, AT(state));
}

static void add_mix_data(struct table *table, enum view_kind kind) {
    table_add(table, "vector_percent", CELL_PERCENT, AT(mix.vector_percent));
    table_add(table, "vector_bits", CELL_COUNT, AT(mix.vector_bits));
    table_add(table, "vector_kind", CELL_TEXT, AT(vector_kind));
    if (kind != VIEW_LOOP)
        return;
    table_add(table, "division_percent", CELL_PERCENT, AT(mix.division_percent));
    table_add(table, "gather_percent", CELL_PERCENT, AT(mix.gather_percent));
    table_add(table, "call_percent", CELL_PERCENT, AT(mix.call_percent));
}

struct table query_data_table(struct metric_costs *costs, const struct query *query,
                              const struct result *result) {
    struct table table = TABLE_OF(&result->rows);
    table_add_place(&table);
    table_add(&table, "inclusive", CELL_COST, AT(inclusive.sum));
    table_add(&table, "exclusive", CELL_COST, AT(exclusive.sum));
    if (costs->metric == NO_METRIC) {
        table_add(&table, "metric", CELL_TEXT, AT(metric));
        return table;
    }
    table_add(&table, "inclusive_percent", CELL_PERCENT, AT(inclusive.percent));
    table_add(&table, "exclusive_percent", CELL_PERCENT, AT(exclusive.percent));
    if (!view_lists_threads(query->view.kind))
        table_add(&table, "inlined", CELL_FLAG, AT(place.is_inlined));
    if (view_is_tree(query->view.kind))
        table_add(&table, "depth", CELL_INDEX, AT(place.depth));
    if (query->view.has_loops)
        table_add(&table, "loop", CELL_FLAG, AT(place.is_loop));
    if (costs->calls != NO_METRIC && !view_lists_threads(query->view.kind))
        table_add(&table, "calls", CELL_COUNT, AT(calls));
    if (query->has_statistics && !view_lists_threads(query->view.kind))
        add_statistics_data(&table);
    if (query->is_imbalance || view_lists_threads(query->view.kind))
        table_add(&table, "excess", CELL_COST, AT(excess));
    if (query->is_imbalance || view_lists_threads(query->view.kind) || query->is_by_set) {
        add_thread_set_data(&table);
        add_run(&table, "run", result);
    }
    if (query->view.kind == VIEW_CALL)
        table_add(&table, "caller", CELL_TEXT, AT(place.caller));
    if (query->view.kind == VIEW_LOOP || query->view.has_loops)
        table_add(&table, "address", CELL_ADDRESS, AT(place.address));
    if (costs->metrics.count > 1)
        add_metrics_data(&table, costs, result);
    if (view_has_mixes(query->view.kind))
        add_mix_data(&table, query->view.kind);
    query_add_ratios(&table, costs, result, query_sorted_part(query), true);
    return table;
}
