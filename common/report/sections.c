#include "report/sections.h"

#include "base/file.h"
#include "metric/choice.h"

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
    [VIEW_MPI_CALL] = {LABEL_CALLER, "MPI call"},
    [VIEW_RANK] = {LABEL_NONE, ""},
    [VIEW_THREAD] = {LABEL_NONE, ""},
    [VIEW_PATHS] = {LABEL_FUNCTION, "Call tree"},
    [VIEW_CALLERS] = {LABEL_CALLER, "Function and its callers"},
};

static bool leads_with_inclusive(const struct query *query) {
    return view_is_tree(query->view.kind) || query->sort == SORT_INCLUSIVE;
}

static void add_share(struct table *table, const char *title, size_t figures) {
    table_add(table, title, CELL_COST, IN(figures, sum));
    table_add(table, "", CELL_PERCENT, IN(figures, percent));
    table_add(table, "", CELL_BAR, IN(figures, percent));
}

static void add_thread_set_text(struct table *table, const struct query *query, size_t lead) {
    bool is_rank = query->view.kind == VIEW_RANK;
    table_add(table, "Rank", CELL_COUNT, AT(rank));
    table_add(table, is_rank ? "Threads" : "Thread", CELL_COUNT,
              is_rank ? AT(threads) : AT(thread));
    const char *part = leads_with_inclusive(query) ? "Incl." : "Excl.";
    add_share(table, query->view.pattern ? part : "Cost", lead);
    table_add(table, "vs. mean", CELL_PERCENT_CHANGE, AT(excess_percent));
    table_add(table, "State", CELL_TEXT, AT(state));
    table_add_optional(table, "Program", CELL_TEXT, AT(program));
    table_add_optional(table, "PID", CELL_COUNT, AT(pid));
    table_add_optional(table, "Host", CELL_TEXT, AT(host));
}

static void add_imbalance_text(struct table *table, size_t lead) {
    table_add(table, "Excess", CELL_MEAN, AT(excess));
    table_add(table, "", CELL_PERCENT_CHANGE, AT(excess_percent));
    table_add(table, "Mean", CELL_MEAN, IN(lead, mean));
    table_add(table, "Max", CELL_COST, IN(lead, max));
    table_add(table, "Rank", CELL_COUNT, AT(rank));
    table_add(table, "Thread", CELL_COUNT, AT(thread));
}

static void add_statistics_text(struct table *table, const char *title, size_t lead) {
    table_add(table, title, CELL_COST, IN(lead, sum));
    table_add(table, "Mean", CELL_MEAN, IN(lead, mean));
    table_add(table, "Stddev", CELL_MEAN, IN(lead, stddev));
    table_add(table, "Min", CELL_COST, IN(lead, min));
    table_add(table, "Max", CELL_COST, IN(lead, max));
}

struct table section_text_table(const struct metric_costs *costs, const struct query *query,
                                const struct result *result) {
    enum view_kind kind = query->view.kind;
    struct table table = TABLE_OF(&result->rows);
    table.label = labels[kind].label;
    table.label_title = labels[kind].title;
    table.is_tree = view_is_tree(kind);
    if (query->is_hot_path)
        table.label_title = result->left_out ? "Hot path, abridged" : "Hot path";
    bool is_inclusive = leads_with_inclusive(query);
    size_t lead = is_inclusive ? AT(inclusive) : AT(exclusive);
    size_t other = is_inclusive ? AT(exclusive) : AT(inclusive);
    if (costs->metric == NO_METRIC) {
        table_add(&table, "Value", CELL_COUNT, AT(inclusive.sum));
        table_add(&table, "Metric", CELL_TEXT, AT(metric));
    } else if (view_lists_threads(query->view.kind)) {
        add_thread_set_text(&table, query, lead);
    } else if (query->is_imbalance) {
        add_imbalance_text(&table, lead);
    } else if (query->has_statistics && result->sets.list.count) {
        add_statistics_text(&table, is_inclusive ? "Incl." : "Excl.", lead);
    } else {
        add_share(&table, is_inclusive ? "Incl." : "Excl.", lead);
        if (kind != VIEW_CALLERS)
            table_add(&table, is_inclusive ? "Excl." : "Incl.", CELL_COST, IN(other, sum));
        if (!view_is_tree(kind))
            table_add_optional(&table, "", CELL_PERCENT, IN(other, percent));
        if (costs->calls != NO_METRIC)
            table_add(&table, "Calls", CELL_COUNT, AT(calls));
    }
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
    table_add(table, "excess", CELL_COST, AT(excess));
    table_add(table, "rank", CELL_COUNT, AT(rank));
    table_add(table, "thread", CELL_COUNT, AT(thread));
    table_add(table, "threads", CELL_COUNT, AT(threads));
    table_add(table, "host", CELL_TEXT, AT(host));
    table_add(table, "pid", CELL_COUNT, AT(pid));
    table_add(table, "program", CELL_TEXT, AT(program));
    table_add(table, "state", CELL_TEXT, AT(state));
}

struct table section_data_table(const struct metric_costs *costs, const struct query *query,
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
        add_thread_set_data(&table);
    if (query->view.kind == VIEW_LOOP || query->view.has_loops)
        table_add(&table, "address", CELL_ADDRESS, AT(place.address));
    return table;
}

void section_add_total(struct buffer *line, const struct printer *printer,
                       const struct metric *metric, const struct run_totals *totals) {
    bool is_time = metric_seconds(metric) != 0;
    printer_add_cost(printer, line, totals->total);
    buffer_add_text(line, is_time ? " s of " : " ");
    buffer_add(line, metric->name,
               is_time ? metric_stem_length(metric->name) : strlen(metric->name));
    buffer_add_text(line, " in ");
    buffer_add_counted(line, totals->threads, "thread");
    if (totals->ranks > 1)
        buffer_printf(line, " on %zu ranks", totals->ranks);
}

static void print_total(struct printer *printer, const struct metric_costs *costs,
                        const struct run_totals *totals) {
    struct buffer line = {0};
    buffer_add_text(&line, "Total ");
    section_add_total(&line, printer, metric_costs_lead(costs), totals);
    if (*totals->program)
        buffer_printf(&line, " (%s)", path_base(totals->program));
    printer_put_line(printer, STYLE_BOLD, &line);
    array_free(&line);
}

size_t section_print_heading(struct printer *printer, struct metric_costs *costs) {
    const struct metric *metric = metric_costs_lead(costs);
    struct run_totals totals = run_totals_of(costs);
    printer_set_scale(printer, metric_seconds(metric), totals.total, metric_costs_are_whole(costs));
    print_total(printer, costs, &totals);
    struct buffer line = {0};
    bool is_prepared = run_add_preparation(costs->run, &line);
    if (is_prepared)
        printer_put_line(printer, STYLE_FAINT, &line);
    array_free(&line);
    return is_prepared ? 2 : 1;
}

void section_begin_json(struct json_writer *json, struct printer *printer,
                        struct metric_costs *costs) {
    json_writer_init(json, &printer->output.pending);
    json_begin_object(json, NULL);
    if (costs->metric == NO_METRIC)
        return;
    struct run_totals totals = run_totals_of(costs);
    double seconds = metric_seconds(metric_costs_lead(costs));
    json_put_text(json, "metric", metric_costs_lead(costs)->name);
    json_put_number(json, "unit_seconds", seconds != 0 ? seconds : NAN);
    json_put_number(json, "total", totals.total);
    json_put_count(json, "threads", totals.threads);
    if (run_has_profiles(costs->run)) {
        json_put_count(json, "ranks", totals.ranks);
        json_put_count(json, "idle_threads", totals.helper_threads);
        json_put_number(json, "idle_percent", totals.helper_percent);
    }
}

void section_end_json(struct json_writer *json) {
    json_end_object(json);
    json_end_line(json);
    json_writer_free(json);
}

void section_print_data(struct printer *printer, struct metric_costs *costs,
                        const struct query *query, const struct result *result) {
    struct table table = section_data_table(costs, query, result);
    if (printer->options.is_csv) {
        table_print_csv(&table, printer);
        return;
    }
    struct json_writer json;
    section_begin_json(&json, printer, costs);
    if (view_lists_threads(query->view.kind))
        json_put_number(&json, "mean", result->set_mean);
    table_print_json(&table, printer, &json, "rows");
    section_end_json(&json);
}

void section_print_left_out(struct printer *printer, size_t count) {
    if (count == 0)
        return;
    struct buffer line = {0};
    buffer_add_counted(&line, count, "more row");
    buffer_add_text(&line, "; -n 0 shows all");
    printer_put_line(printer, STYLE_FAINT, &line);
    array_free(&line);
}
