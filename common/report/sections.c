#include "report/sections.h"

#include "base/file.h"

static void add_amount(struct buffer *line, const struct printer *printer,
                       const struct metric *metric, double total) {
    bool is_time = metric_seconds(metric) != 0;
    printer_add_cost(printer, line, total);
    buffer_add_text(line, is_time ? " s of " : " ");
    buffer_add(line, metric->name,
               is_time ? metric_stem_length(metric->name) : strlen(metric->name));
}

static void add_threads(struct buffer *line, const struct run_totals *totals) {
    bool is_sum = totals->runs == 0;
    if (is_sum && totals->threads == 0) {
        buffer_add_text(line, ", summed over all threads");
        if (totals->ranks > 1)
            buffer_printf(line, " of %zu ranks", totals->ranks);
        return;
    }
    buffer_add_text(line, is_sum ? ", summed over " : " in ");
    buffer_add_counted(line, totals->threads, "thread");
    if (totals->ranks > 1)
        buffer_printf(line, totals->has_no_ranks ? " of %zu processes" : " on %zu ranks",
                      totals->ranks);
    if (totals->runs > 1)
        buffer_printf(line, " of %zu runs", totals->runs);
}

void section_add_total(struct buffer *line, const struct printer *printer,
                       const struct metric *metric, const struct run_totals *totals) {
    add_amount(line, printer, metric, totals->total);
    add_threads(line, totals);
}

static void add_heading(struct buffer *line, const struct printer *printer,
                        const struct metric_costs *costs, const struct run_totals *totals) {
    const struct metric *metric = metric_costs_lead(costs);
    buffer_add_text(line, "Total ");
    add_amount(line, printer, metric, totals->total);
    if (costs->part_name)
        buffer_printf(line, " in %s", costs->part_name);
    if (costs->part_name && !metric_is_derived(metric)) {
        buffer_add_text(line, ", ");
        buffer_add_percent(line,
                           percent_of(totals->total, costs->run->totals.items[costs->metric]));
        buffer_add_text(line, totals->runs ? " of all," : " of all");
    }
    add_threads(line, totals);
    if (*totals->program)
        buffer_printf(line, " (%s)", path_base(totals->program));
}

size_t section_print_heading(struct printer *printer, struct metric_costs *costs) {
    const struct metric *metric = metric_costs_lead(costs);
    struct run_totals totals = run_totals_of(costs);
    printer_set_scale(printer, metric_seconds(metric), totals.total, metric_costs_are_whole(costs));
    struct buffer line = {0};
    size_t lines = 1;
    add_heading(&line, printer, costs, &totals);
    printer_put_line(printer, STYLE_BOLD, &line);
    if (run_add_preparation(costs->run, &line)) {
        printer_put_line(printer, STYLE_FAINT, &line);
        lines++;
    }
    if (totals.other_threads) {
        buffer_add_text(&line, "This metric was not measured in another ");
        buffer_add_counted(&line, totals.other_threads, "thread");
        printer_put_line(printer, STYLE_YELLOW, &line);
        lines++;
    }
    if (totals.missing_ranks) {
        buffer_printf(&line, "The input lacks rank %u", totals.first_missing);
        if (totals.missing_ranks > 1)
            buffer_printf(&line, " and %zu more", totals.missing_ranks - 1);
        buffer_add_text(&line, ", so all figures are of the other ranks");
        printer_put_line(printer, STYLE_YELLOW, &line);
        lines++;
    }
    array_free(&line);
    return lines;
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
    if (costs->part_name)
        json_put_text(json, "activity", costs->part_name);
    bool has_sums = costs->run->has_sums;
    json_put_number(json, "threads", has_sums && !totals.threads ? NAN : (double)totals.threads);
    json_put_number(json, "ranks", costs->run->has_sums_of_ranks ? NAN : (double)totals.ranks);
    if (totals.missing_ranks)
        json_put_number(json, "missing_ranks", (double)totals.missing_ranks);
    json_put_number(json, "runs", has_sums ? NAN : (double)totals.runs);
    json_put_number(json, "idle_threads", has_sums ? NAN : (double)totals.helper_threads);
    json_put_number(json, "idle_percent", totals.helper_percent);
}

void section_end_json(struct json_writer *json) {
    json_end_object(json);
    json_end_line(json);
    json_writer_free(json);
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
