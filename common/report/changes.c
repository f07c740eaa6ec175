#include "report/changes.h"

#include "base/number.h"
#include "metric/choice.h"
#include "report/sections.h"

#define AT(part, member)                                                                           \
    (offsetof(struct change, parts) + (size_t)(part) * sizeof(struct difference) +                 \
     offsetof(struct difference, member))

static const struct metric *metric_of(const struct comparison *comparison, enum side side) {
    return metric_costs_lead(&comparison->costs[side]);
}

static void print_side(struct printer *printer, const struct comparison *comparison, enum side side,
                       const char *label) {
    const struct run_totals *totals = &comparison->totals[side];
    double seconds = metric_seconds(metric_of(comparison, side));
    struct buffer line = {0};
    buffer_add_text(&line, side == SIDE_A ? "A: " : "B: ");
    printer->factor = seconds != 0 ? seconds : 1;
    section_add_total(&line, printer, metric_of(comparison, side), totals);
    printer->factor = 1;
    buffer_printf(&line, " (%s)", label);
    printer_put_line(printer, STYLE_PLAIN, &line);
    array_free(&line);
}

static void print_total(struct printer *printer, const struct comparison *comparison,
                        enum scaling scaling) {
    static const char *const leads[] = {"Strong scaling loss ", "Weak scaling loss ", "Change "};
    const struct difference *total = &comparison->total.parts[SUMMARY_INCLUSIVE];
    const char *sign = total->change > 0 ? "+" : "";
    struct buffer line = {0};
    buffer_printf(&line, "%s%s", leads[scaling], sign);
    printer_add_cost(printer, &line, total->change);
    buffer_add_text(&line, printer->unit);
    if (scaling == SCALING_WEAK)
        buffer_add_text(&line, comparison->is_across_ranks ? " per rank" : " per thread");
    if (!isnan(total->percent)) {
        buffer_printf(&line, ", %s", sign);
        buffer_add_percent(&line, total->percent);
        buffer_add_text(&line, " of A's total");
    }
    if (scaling != SCALING_NONE) {
        buffer_add_text(&line, "; efficiency ");
        buffer_add_percent(&line, comparison->efficiency);
    }
    printer_put_line(printer, STYLE_BOLD, &line);
    for (size_t side = 0; side < SIDES; side++) {
        buffer_add_text(&line, side == SIDE_A ? "A: " : "B: ");
        if (run_add_preparation(comparison->costs[side].run, &line))
            printer_put_line(printer, STYLE_FAINT, &line);
        line.count = 0;
    }
    array_free(&line);
}

static void print_verdict(struct printer *printer, const struct comparison *comparison,
                          const struct comparison_request *request) {
    struct buffer line = {0};
    buffer_printf(&line, "%s%zu of ", comparison->total.is_over ? "The total and " : "",
                  comparison->over);
    buffer_add_counted(&line, comparison->compared, request->by_path ? "path" : "function");
    buffer_add_text(&line, " grew by more than ");
    buffer_add_double(&line, request->limit);
    buffer_add_u8(&line, '%');
    if (request->floor > 0) {
        buffer_add_text(&line, " and ");
        buffer_add_double(&line, request->floor);
        buffer_add_text(&line, printer->unit);
    }
    printer_end_line(printer);
    printer_put_line(printer, comparison_is_over(comparison) ? STYLE_RED : STYLE_GREEN, &line);
    array_free(&line);
}

static struct table text_table(const struct comparison *comparison,
                               const struct comparison_request *request) {
    struct table table = TABLE_OF(&comparison->list);
    enum summary_part part = request->by_path ? SUMMARY_INCLUSIVE : request->part;
    table.label = LABEL_FUNCTION;
    table.is_tree = request->by_path;
    table.label_title = request->by_path            ? "Call path, inclusive"
                        : part == SUMMARY_INCLUSIVE ? "Function, inclusive"
                                                    : "Function, exclusive";
    table_add(&table, "A", CELL_COST, AT(part, a));
    table_add(&table, "B", CELL_COST, AT(part, b));
    table_add(&table, request->scaling == SCALING_NONE ? "Change" : "Loss", CELL_COST_CHANGE,
              AT(part, change));
    table_add(&table, "", CELL_PERCENT_CHANGE, AT(part, percent));
    table_add_optional(&table, "", CELL_CHANGE_BAR, AT(part, percent));
    if (isnan(request->limit))
        return table;
    if (part != request->part)
        table_add(&table, "Excl.", CELL_COST_CHANGE, AT(request->part, change));
    else
        table_add(&table, "Growth", CELL_PERCENT_CHANGE, AT(part, growth));
    if (request->by_path || !isinf(request->threshold))
        table_add(&table, "", CELL_TEXT, offsetof(struct change, verdict));
    return table;
}

static void print_text(struct printer *printer, const struct comparison *comparison,
                       const struct comparison_request *request, const char *const labels[SIDES]) {
    const struct difference *total = &comparison->total.parts[SUMMARY_INCLUSIVE];
    bool is_whole = metric_costs_are_whole(&comparison->costs[SIDE_A]) &&
                    metric_costs_are_whole(&comparison->costs[SIDE_B]) &&
                    request->scaling != SCALING_WEAK;
    printer_set_scale(printer, metric_seconds(metric_of(comparison, SIDE_A)) != 0 ? 1 : 0,
                      fmax(fabs(total->a), fabs(total->b)), is_whole);
    print_side(printer, comparison, SIDE_A, labels[SIDE_A]);
    print_side(printer, comparison, SIDE_B, labels[SIDE_B]);
    print_total(printer, comparison, request->scaling);
    if (comparison->list.count)
        printer_end_line(printer);
    struct table table = text_table(comparison, request);
    table_print_text(&table, printer);
    section_print_left_out(printer, comparison->left_out);
    if (!isnan(request->limit))
        print_verdict(printer, comparison, request);
}

static struct table data_table(const struct comparison *comparison,
                               const struct comparison_request *request) {
    static const char *const titles[SUMMARY_PARTS][4] = {
        {"inclusive_a", "inclusive_b", "inclusive_change", "inclusive_percent"},
        {"exclusive_a", "exclusive_b", "exclusive_change", "exclusive_percent"},
    };
    struct table table = TABLE_OF(&comparison->list);
    table_add_place(&table);
    for (size_t part = 0; part < SUMMARY_PARTS; part++) {
        table_add(&table, titles[part][0], CELL_COST, AT(part, a));
        table_add(&table, titles[part][1], CELL_COST, AT(part, b));
        table_add(&table, titles[part][2], CELL_COST, AT(part, change));
        table_add(&table, titles[part][3], CELL_PERCENT, AT(part, percent));
    }
    if (request->by_path)
        table_add(&table, "depth", CELL_INDEX, offsetof(struct change, place.depth));
    if (!isnan(request->limit))
        table_add(&table, "over", CELL_FLAG, offsetof(struct change, is_over));
    return table;
}

static void print_json(struct printer *printer, const struct comparison *comparison,
                       const struct comparison_request *request) {
    const struct difference *total = &comparison->total.parts[SUMMARY_INCLUSIVE];
    struct json_writer json;
    json_writer_init(&json, &printer->output.pending);
    json_begin_object(&json, NULL);
    for (enum side side = 0; side < SIDES; side++) {
        const struct run_totals *totals = &comparison->totals[side];
        json_begin_object(&json, side == SIDE_A ? "a" : "b");
        json_put_text(&json, "metric", metric_of(comparison, side)->name);
        json_put_number(&json, "total", side == SIDE_A ? total->a : total->b);
        json_put_count(&json, "threads", totals->threads);
        json_put_number(&json, "ranks", totals->ranks ? (double)totals->ranks : NAN);
        json_end_object(&json);
    }
    json_put_number(&json, "change", total->change);
    json_put_number(&json, "percent", total->percent);
    if (request->scaling != SCALING_NONE)
        json_put_number(&json, "efficiency", comparison->efficiency);
    if (!isnan(request->limit))
        json_put_bool(&json, "over", comparison_is_over(comparison));
    struct table table = data_table(comparison, request);
    table_print_json(&table, printer, &json, "rows");
    section_end_json(&json);
}

void report_changes(struct printer *printer, const struct comparison *comparison,
                    const struct comparison_request *request, const char *const labels[SIDES]) {
    if (printer->options.is_json) {
        print_json(printer, comparison, request);
    } else if (printer->options.is_csv) {
        struct table table = data_table(comparison, request);
        table_print_csv(&table, printer);
    } else {
        print_text(printer, comparison, request, labels);
    }
}
