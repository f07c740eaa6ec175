/* The report of hpc-diff: text and Markdown for people, and CSV and JSON for programs. */
#include "report/changes.h"

#include "base/message.h"
#include "base/number.h"
#include "report/scaling_table.h"
#include "report/sections.h"

static const struct row_kind {
    const char *noun, *plural;
    const char *titles[SUMMARY_PARTS];
    enum label label;
} row_kinds[] = {
    [VIEW_FUNCTION] = {"function",
                       "functions",
                       {"Function, inclusive", "Function, exclusive"},
                       LABEL_FUNCTION},
    [VIEW_LOOP] = {"loop", "loops", {"Loop, inclusive", "Loop, exclusive"}, LABEL_LINE},
    [VIEW_LINE] = {"line", "lines", {"Line, inclusive", "Line, exclusive"}, LABEL_LINE},
    [VIEW_MODULE] = {"module", "modules", {"Module, inclusive", "Module, exclusive"}, LABEL_PATH},
    [VIEW_ACTIVITY] = {"activity", "activities", {"Activity", "Activity"}, LABEL_PATH},
    [VIEW_PATHS] = {"path", "paths", {"Call path, inclusive"}, LABEL_FUNCTION},
};

struct change_report {
    struct printer *printer;
    const struct comparison *comparison;
    const struct comparison_request *request;
    bool is_markdown;
    struct buffer line;
};

/* In Markdown each line is a paragraph. */
static void put_line(struct change_report *report, enum style style) {
    if (!report->is_markdown) {
        printer_put_line(report->printer, style, &report->line);
        return;
    }
    const char *stress = style == STYLE_PLAIN || style == STYLE_FAINT ? "" : "**";
    buffer_printf(&report->printer->output.pending, "%s%s%s\n\n", stress,
                  buffer_text(&report->line), stress);
    report->line.count = 0;
}

static void put_gap(struct change_report *report) {
    if (!report->is_markdown)
        printer_end_line(report->printer);
}

static void print_side(struct change_report *report, enum side side) {
    const struct series_group *group = &report->comparison->sides[side];
    struct run_totals totals = group->totals;
    totals.total = series_cost(group, 0, SUMMARY_INCLUSIVE, 1).cost.mean;
    struct buffer text = {0};
    section_add_total(&text, report->printer, &group->metric, &totals);
    if (group->runs > 1)
        buffer_printf(&text, ", mean of %zu runs", group->runs);
    buffer_printf(&text, " (%s%s)", group->label, group->runs > 1 ? " ..." : "");
    buffer_add_text(&report->line, side == SIDE_A ? "A: " : "B: ");
    if (report->is_markdown)
        buffer_add_code_span(&report->line, buffer_text(&text));
    else
        buffer_add_text(&report->line, buffer_text(&text));
    put_line(report, STYLE_PLAIN);
    array_free(&text);
}

static void print_total(struct change_report *report) {
    static const char *const leads[] = {"Strong scaling loss ", "Weak scaling loss ", "Change "};
    const struct comparison *comparison = report->comparison;
    const struct difference *total = &comparison->total.parts[SUMMARY_INCLUSIVE];
    enum scaling_kind scaling = report->request->scaling;
    const char *sign = total->change > 0 ? "+" : "";
    struct buffer *line = &report->line;
    buffer_printf(line, "%s%s", leads[scaling], sign);
    printer_add_cost(report->printer, line, total->change);
    buffer_add_text(line, report->printer->unit);
    if (scaling == SCALING_WEAK)
        buffer_add_text(line, comparison->is_across_ranks ? " per rank" : " per thread");
    if (!isnan(total->margin)) {
        buffer_add_text(line, " (+/- ");
        printer_add_cost(report->printer, line, total->margin);
        buffer_add_u8(line, ')');
    }
    if (!isnan(total->percent)) {
        buffer_printf(line, ", %s", sign);
        buffer_add_percent(line, total->percent);
        buffer_add_text(line, " of A's total");
    }
    if (comparison->total.is_noise)
        buffer_add_text(line, ", within noise");
    if (!isnan(comparison->efficiency)) {
        buffer_add_text(line, "; efficiency ");
        buffer_add_percent(line, comparison->efficiency);
    }
    put_line(report, STYLE_BOLD);
    if (comparison->lacks_work) {
        buffer_add_text(line, "B lacks much of A's work; did it run to its end?");
        put_line(report, STYLE_YELLOW);
    } else if (scaling != SCALING_NONE && isnan(comparison->efficiency)) {
        buffer_add_text(line, "Efficiency unknown: " ELAPSED_TIME_ADVICE);
        put_line(report, STYLE_YELLOW);
    }
}

static void print_preparations(struct change_report *report) {
    const char *a = report->comparison->sides[SIDE_A].preparation;
    const char *b = report->comparison->sides[SIDE_B].preparation;
    if (*a) {
        buffer_printf(&report->line, "%s: %s", a == b ? "A and B" : "A", a);
        put_line(report, STYLE_FAINT);
    }
    if (*b && a != b) {
        buffer_printf(&report->line, "B: %s", b);
        put_line(report, STYLE_FAINT);
    }
}

static void add_rows_counted(struct change_report *report, size_t count) {
    const struct row_kind *kind = &row_kinds[report->request->by];
    buffer_printf(&report->line, "%zu %s", count, count == 1 ? kind->noun : kind->plural);
}

static void add_limit(struct change_report *report) {
    const struct comparison_request *request = report->request;
    buffer_add_text(&report->line, " by more than ");
    buffer_add_double(&report->line, request->limit);
    buffer_add_u8(&report->line, '%');
    if (request->floor > 0) {
        buffer_add_text(&report->line, " and ");
        buffer_add_double(&report->line, request->floor);
        buffer_add_text(&report->line, report->printer->unit);
    }
}

static void print_verdict(struct change_report *report) {
    const struct comparison *comparison = report->comparison;
    struct buffer *line = &report->line;
    if (report->request->is_total_only) {
        buffer_add_text(line,
                        comparison->total.is_over ? "The total grew" : "The total did not grow");
    } else {
        buffer_printf(line, "%s%zu of ", comparison->total.is_over ? "The total and " : "",
                      comparison->verdicts[VERDICT_OVER]);
        add_rows_counted(report, comparison->compared);
        buffer_add_text(line, " grew");
    }
    add_limit(report);
    if (!comparison->sides[SIDE_A].is_exact)
        buffer_add_text(line, ", beyond noise");
    put_line(report, comparison_is_over(comparison) ? STYLE_RED : STYLE_GREEN);
}

static void add_advice(struct buffer *line, const struct comparison *comparison) {
    if (comparison->runs_needed > MOST_RUNS_ADVISED)
        buffer_printf(line, "Not even %d such runs a side would decide: measure longer runs",
                      MOST_RUNS_ADVISED);
    else
        buffer_printf(line, "About %zu runs a side would decide: hpc-diff A1 A2 ... --vs B1 B2 ...",
                      comparison->runs_needed);
}

void warn_that_it_cannot_tell(const struct comparison *comparison) {
    struct buffer advice = {0};
    add_advice(&advice, comparison);
    message_warning("cannot tell growth from noise. %s", buffer_text(&advice));
    array_free(&advice);
}

static void print_unconfirmed(struct change_report *report) {
    const struct comparison *comparison = report->comparison;
    size_t rows = comparison->verdicts[VERDICT_UNCONFIRMED];
    bool has_total = comparison->total.verdict == VERDICT_UNCONFIRMED;
    struct buffer *line = &report->line;
    buffer_add_text(line, comparison_cannot_tell(comparison) ? "Cannot tell: " : "Unconfirmed: ");
    buffer_add_text(line, !has_total ? "" : rows ? "the total and " : "the total");
    if (rows)
        add_rows_counted(report, rows);
    buffer_add_text(line, " grew");
    add_limit(report);
    buffer_add_text(line, ", which may be noise");
    put_line(report, STYLE_YELLOW);
    if (!comparison_cannot_tell(comparison))
        return;
    if (comparison->gate.is_b_busier) {
        buffer_add_text(line, "B ran on a busier machine than A; measure them in turns");
        put_line(report, STYLE_PLAIN);
    }
    add_advice(line, comparison);
    put_line(report, STYLE_PLAIN);
}

static void print_exceptions(struct change_report *report) {
    const struct comparison *comparison = report->comparison;
    struct buffer *line = &report->line;
    size_t by_share = 0;
    for (size_t i = 0; i < comparison->list.count; i++) {
        const struct change *change = &comparison->list.items[i];
        const struct difference *judged = &change->parts[report->request->part];
        by_share += change->is_over && judged->change <= judged->margin;
    }
    if (by_share) {
        buffer_add_text(line, "The runs vary in speed, but ");
        add_rows_counted(report, by_share);
        buffer_add_text(line, " clearly took a greater share of the work");
        put_line(report, STYLE_PLAIN);
    }
    if (comparison->verdicts[VERDICT_OFFSET]) {
        buffer_add_text(line, "Offset: ");
        add_rows_counted(report, comparison->verdicts[VERDICT_OFFSET]);
        buffer_add_text(line, " grew, but by less than the total fell");
        put_line(report, STYLE_PLAIN);
    }
    if (comparison->verdicts[VERDICT_UNCONFIRMED] || comparison_cannot_tell(comparison))
        print_unconfirmed(report);
}

static void print_table(struct change_report *report) {
    const struct comparison_request *request = report->request;
    struct table table = TABLE_OF(&report->comparison->list);
    enum summary_part part = comparison_shown_part(request);
    table.label = row_kinds[request->by].label;
    table.label_title = row_kinds[request->by].titles[part];
    table.is_tree = request->by == VIEW_PATHS;
    table_add(&table, "A", CELL_COST, CHANGE_OFFSET(part, a));
    table_add(&table, "B", CELL_COST, CHANGE_OFFSET(part, b));
    table_add(&table, request->scaling == SCALING_NONE ? "Change" : "Loss", CELL_COST_CHANGE,
              CHANGE_OFFSET(part, change));
    table_add(&table, "+/-", CELL_COST, CHANGE_OFFSET(part, margin));
    table_add(&table, report->is_markdown ? "Of total" : "", CELL_PERCENT_CHANGE,
              CHANGE_OFFSET(part, percent));
    table_add_optional(&table, "", CELL_CHANGE_BAR, CHANGE_OFFSET(part, percent));
    if (!isnan(request->limit) && part != request->part)
        table_add(&table, "Excl.", CELL_COST_CHANGE, CHANGE_OFFSET(request->part, change));
    else if (!isnan(request->limit))
        table_add(&table, "Growth", CELL_PERCENT_CHANGE, CHANGE_OFFSET(part, growth));
    const size_t *verdicts = report->comparison->verdicts;
    bool are_all_over = isinf(request->threshold) && !table.is_tree && !verdicts[VERDICT_OFFSET] &&
                        !verdicts[VERDICT_UNCONFIRMED];
    if (!are_all_over)
        table_add(&table, "", CELL_TEXT, offsetof(struct change, mark));
    table_add(&table, "Vector", CELL_TEXT, offsetof(struct change, vectors));
    if (report->is_markdown)
        table_print_markdown(&table, report->printer);
    else
        table_print_text(&table, report->printer);
}

void report_changes(struct printer *printer, const struct comparison *comparison,
                    const struct comparison_request *request, bool is_markdown) {
    struct change_report report = {printer, comparison, request, is_markdown, {0}};
    const struct difference *total = &comparison->total.parts[SUMMARY_INCLUSIVE];
    bool is_whole = comparison->sides[SIDE_A].is_whole && comparison->sides[SIDE_B].is_whole &&
                    request->scaling != SCALING_WEAK;
    printer_set_scale(printer, comparison->is_time ? 1 : 0, fmax(fabs(total->a), fabs(total->b)),
                      is_whole);
    if (is_markdown) {
        printer->width = 0;
        printer->has_colour = false;
    }
    print_side(&report, SIDE_A);
    print_side(&report, SIDE_B);
    print_total(&report);
    print_preparations(&report);
    if (comparison->list.count) {
        put_gap(&report);
        print_table(&report);
    }
    if (is_markdown && comparison->list.count)
        printer_end_line(printer);
    section_print_left_out(printer, comparison->left_out);
    if (!isnan(request->limit)) {
        if (!is_markdown || comparison->left_out)
            printer_end_line(printer);
        if (!comparison_cannot_tell(comparison))
            print_verdict(&report);
        print_exceptions(&report);
    }
    array_free(&report.line);
}

/* CSV and JSON. */

static void add_intervals(struct table *table) {
    static const char *const titles[SUMMARY_PARTS][2] = {
        {"inclusive_low", "inclusive_high"},
        {"exclusive_low", "exclusive_high"},
    };
    for (size_t part = 0; part < SUMMARY_PARTS; part++) {
        table_add(table, titles[part][0], CELL_COST, CHANGE_OFFSET(part, low));
        table_add(table, titles[part][1], CELL_COST, CHANGE_OFFSET(part, high));
    }
    table_add(table, "noise", CELL_FLAG, offsetof(struct change, is_noise));
}

static void add_vectors(struct table *table) {
    static const char *const titles[SIDES][2] = {{"vector_percent_a", "vector_bits_a"},
                                                 {"vector_percent_b", "vector_bits_b"}};
    for (size_t side = 0; side < SIDES; side++) {
        size_t mix = offsetof(struct change, mixes) + side * sizeof(struct row_mix);
        table_add(table, titles[side][0], CELL_PERCENT,
                  mix + offsetof(struct row_mix, vector_percent));
        table_add(table, titles[side][1], CELL_COUNT, mix + offsetof(struct row_mix, vector_bits));
    }
    table_add(table, "vector_change", CELL_TEXT, offsetof(struct change, vectors));
}

static struct table data_table(const struct printer *printer, const struct comparison *comparison,
                               const struct comparison_request *request) {
    static const char *const titles[SUMMARY_PARTS][4] = {
        {"inclusive_a", "inclusive_b", "inclusive_change", "inclusive_percent"},
        {"exclusive_a", "exclusive_b", "exclusive_change", "exclusive_percent"},
    };
    struct table table = TABLE_OF(&comparison->list);
    if (request->is_total_only && printer->options.is_csv) {
        table.items = &comparison->total;
        table.count = 1;
    }
    table_add_place(&table);
    for (size_t part = 0; part < SUMMARY_PARTS; part++) {
        table_add(&table, titles[part][0], CELL_COST, CHANGE_OFFSET(part, a));
        table_add(&table, titles[part][1], CELL_COST, CHANGE_OFFSET(part, b));
        table_add(&table, titles[part][2], CELL_COST, CHANGE_OFFSET(part, change));
        table_add(&table, titles[part][3], CELL_PERCENT, CHANGE_OFFSET(part, percent));
    }
    if (request->by == VIEW_PATHS)
        table_add(&table, "depth", CELL_INDEX, offsetof(struct change, place.depth));
    if (!isnan(request->limit))
        table_add(&table, "over", CELL_FLAG, offsetof(struct change, is_over));
    if (printer->options.is_json || comparison->has_intervals)
        add_intervals(&table);
    if (printer->options.is_json)
        table_add(&table, "mark", CELL_TEXT, offsetof(struct change, mark));
    if (comparison->sides[SIDE_A].mixes.count || comparison->sides[SIDE_B].mixes.count)
        add_vectors(&table);
    return table;
}

static void put_side(struct json_writer *json, const char *key, const struct series_group *side,
                     double total) {
    json_begin_object(json, key);
    json_put_text(json, "metric", side->metric.name);
    json_put_number(json, "total", total);
    json_put_count(json, "threads", side->totals.threads);
    json_put_number(json, "ranks", side->totals.ranks ? (double)side->totals.ranks : NAN);
    json_put_count(json, "runs", side->runs);
    json_end_object(json);
}

void report_changes_as_data(struct printer *printer, const struct comparison *comparison,
                            const struct comparison_request *request) {
    struct table table = data_table(printer, comparison, request);
    if (printer->options.is_csv) {
        table_print_csv(&table, printer);
        return;
    }
    const struct difference *total = &comparison->total.parts[SUMMARY_INCLUSIVE];
    struct json_writer json;
    json_writer_init(&json, &printer->output.pending);
    json_begin_object(&json, NULL);
    put_side(&json, "a", &comparison->sides[SIDE_A], total->a);
    put_side(&json, "b", &comparison->sides[SIDE_B], total->b);
    json_put_number(&json, "change", total->change);
    json_put_number(&json, "percent", total->percent);
    json_put_number(&json, "low", total->low);
    json_put_number(&json, "high", total->high);
    json_put_bool(&json, "noise", comparison->total.is_noise);
    json_put_text(&json, "mark", comparison->total.mark);
    if (request->scaling != SCALING_NONE)
        json_put_number(&json, "efficiency", comparison->efficiency);
    if (!isnan(request->limit)) {
        json_put_bool(&json, "over", comparison_is_over(comparison));
        json_put_number(&json, "runs_needed",
                        comparison_cannot_tell(comparison) ? (double)comparison->runs_needed : NAN);
    }
    table_print_json(&table, printer, &json, "rows");
    section_end_json(&json);
}
