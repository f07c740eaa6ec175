#include "report/sections.h"

#include "base/file.h"
#include "metric/choice.h"

#include <math.h>

#define AT(member) offsetof(struct finding, member)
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
    [VIEW_RANK] = {LABEL_NONE, ""},
    [VIEW_THREAD] = {LABEL_NONE, ""},
    [VIEW_PATHS] = {LABEL_FUNCTION, "Call tree"},
    [VIEW_CALLERS] = {LABEL_CALLER, "Function and its callers"},
};

static const char *const hot_path_titles[2][2] = {
    {"Hot path", "Hot path, abridged"},
    {"Hot path of busy threads", "Hot path of busy threads, abridged"},
};

static bool leads_with_inclusive(const struct question *question) {
    return view_is_tree(question->view.kind) || question->sort == SORT_INCLUSIVE;
}

static void add_share(struct table *table, const char *title, size_t figures) {
    table_add(table, title, CELL_COST, IN(figures, sum));
    table_add(table, "", CELL_PERCENT, IN(figures, percent));
    table_add(table, "", CELL_BAR, IN(figures, percent));
}

static void add_unit_text(struct table *table, const struct question *question, size_t lead) {
    bool is_rank = question->view.kind == VIEW_RANK;
    table_add(table, "Rank", CELL_COUNT, AT(rank));
    table_add(table, is_rank ? "Threads" : "Thread", CELL_COUNT,
              is_rank ? AT(threads) : AT(thread));
    const char *part = leads_with_inclusive(question) ? "Incl." : "Excl.";
    add_share(table, question->view.pattern ? part : "Cost", lead);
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

struct table section_text_table(const struct inquiry *inquiry, const struct question *question,
                                const struct findings *findings) {
    enum view_kind kind = question->view.kind;
    struct table table = TABLE_OF(&findings->list);
    table.label = labels[kind].label;
    table.label_title = labels[kind].title;
    table.is_tree = view_is_tree(kind);
    if (question->is_hot_path)
        table.label_title = hot_path_titles[findings->omits_idle][findings->left_out > 0];
    bool is_inclusive = leads_with_inclusive(question);
    size_t lead = is_inclusive ? AT(inclusive) : AT(exclusive);
    size_t other = is_inclusive ? AT(exclusive) : AT(inclusive);
    if (inquiry->metric == NO_METRIC) {
        table_add(&table, "Value", CELL_COUNT, AT(inclusive.sum));
        table_add(&table, "Metric", CELL_TEXT, AT(metric));
    } else if (view_lists_units(question->view.kind)) {
        add_unit_text(&table, question, lead);
    } else if (question->is_imbalance) {
        add_imbalance_text(&table, lead);
    } else if (question->has_statistics && findings->unit_count) {
        add_statistics_text(&table, is_inclusive ? "Incl." : "Excl.", lead);
    } else {
        add_share(&table, is_inclusive ? "Incl." : "Excl.", lead);
        if (kind != VIEW_CALLERS)
            table_add(&table, is_inclusive ? "Excl." : "Incl.", CELL_COST, IN(other, sum));
        if (!view_is_tree(kind))
            table_add_optional(&table, "", CELL_PERCENT, IN(other, percent));
        if (inquiry->calls != NO_METRIC)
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

static void add_unit_data(struct table *table) {
    table_add(table, "excess", CELL_COST, AT(excess));
    table_add(table, "rank", CELL_COUNT, AT(rank));
    table_add(table, "thread", CELL_COUNT, AT(thread));
    table_add(table, "threads", CELL_COUNT, AT(threads));
    table_add(table, "host", CELL_TEXT, AT(host));
    table_add(table, "pid", CELL_COUNT, AT(pid));
    table_add(table, "program", CELL_TEXT, AT(program));
    table_add(table, "state", CELL_TEXT, AT(state));
}

struct table section_data_table(const struct inquiry *inquiry, const struct question *question,
                                const struct findings *findings) {
    struct table table = TABLE_OF(&findings->list);
    table_add_place(&table);
    table_add(&table, "inclusive", CELL_COST, AT(inclusive.sum));
    table_add(&table, "exclusive", CELL_COST, AT(exclusive.sum));
    if (inquiry->metric == NO_METRIC) {
        table_add(&table, "metric", CELL_TEXT, AT(metric));
        return table;
    }
    table_add(&table, "inclusive_percent", CELL_PERCENT, AT(inclusive.percent));
    table_add(&table, "exclusive_percent", CELL_PERCENT, AT(exclusive.percent));
    if (!view_lists_units(question->view.kind))
        table_add(&table, "inlined", CELL_FLAG, AT(place.is_inlined));
    if (view_is_tree(question->view.kind))
        table_add(&table, "depth", CELL_INDEX, AT(place.depth));
    if (question->view.has_loops)
        table_add(&table, "loop", CELL_FLAG, AT(place.is_loop));
    if (inquiry->calls != NO_METRIC && !view_lists_units(question->view.kind))
        table_add(&table, "calls", CELL_COUNT, AT(calls));
    if (question->has_statistics && !view_lists_units(question->view.kind))
        add_statistics_data(&table);
    if (question->is_imbalance || view_lists_units(question->view.kind))
        add_unit_data(&table);
    return table;
}

void section_add_total(struct buffer *line, const struct printer *printer,
                       const struct metric *metric, const struct census *census) {
    bool is_time = metric_seconds(metric) != 0;
    printer_add_cost(printer, line, census->total);
    buffer_add_text(line, is_time ? " s of " : " ");
    buffer_add(line, metric->name,
               is_time ? metric_stem_length(metric->name) : strlen(metric->name));
    buffer_add_text(line, " in ");
    buffer_add_counted(line, census->threads, "thread");
    if (census->ranks > 1)
        buffer_printf(line, " on %zu ranks", census->ranks);
}

static void print_total(struct printer *printer, const struct inquiry *inquiry,
                        const struct census *census) {
    struct buffer line = {0};
    buffer_add_text(&line, "Total ");
    section_add_total(&line, printer, inquiry_metric(inquiry), census);
    if (*census->program)
        buffer_printf(&line, " (%s)", path_base(census->program));
    printer_put_line(printer, STYLE_BOLD, &line);
    array_free(&line);
}

size_t section_print_heading(struct printer *printer, struct inquiry *inquiry) {
    const struct metric *metric = inquiry_metric(inquiry);
    struct census census = census_take(inquiry);
    printer_set_scale(printer, metric_seconds(metric), census.total, inquiry->is_whole);
    print_total(printer, inquiry, &census);
    if (!census_is_skewed(&census))
        return 1;
    struct buffer line = {0};
    buffer_add_percent(&line, census.idle_percent);
    buffer_add_text(&line, " of it is in ");
    buffer_add_counted(&line, census.idle_threads, "idle helper thread");
    buffer_printf(&line, "; hpc-filter --skip-idle drops %s",
                  census.idle_threads == 1 ? "it" : "them");
    printer_put_line(printer, STYLE_YELLOW, &line);
    array_free(&line);
    return 2;
}

void section_begin_json(struct json_writer *json, struct printer *printer,
                        struct inquiry *inquiry) {
    json_writer_init(json, &printer->output.pending);
    json_begin_object(json, NULL);
    if (inquiry->metric == NO_METRIC)
        return;
    struct census census = census_take(inquiry);
    double seconds = metric_seconds(inquiry_metric(inquiry));
    json_put_text(json, "metric", inquiry_metric(inquiry)->name);
    json_put_number(json, "unit_seconds", seconds != 0 ? seconds : NAN);
    json_put_number(json, "total", census.total);
    json_put_count(json, "threads", census.threads);
    if (run_has_profiles(inquiry->run)) {
        json_put_count(json, "ranks", census.ranks);
        json_put_count(json, "idle_threads", census.idle_threads);
        json_put_number(json, "idle_percent", census.idle_percent);
    }
}

void section_end_json(struct json_writer *json) {
    json_end_object(json);
    json_end_line(json);
    json_writer_free(json);
}

void section_print_data(struct printer *printer, struct inquiry *inquiry,
                        const struct question *question, const struct findings *findings) {
    struct table table = section_data_table(inquiry, question, findings);
    if (printer->options.is_csv) {
        table_print_csv(&table, printer);
        return;
    }
    struct json_writer json;
    section_begin_json(&json, printer, inquiry);
    if (view_lists_units(question->view.kind))
        json_put_number(&json, "mean", findings->unit_mean);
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
