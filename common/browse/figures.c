#include "browse/figures.h"

#include "report/sections.h"

enum {
    PERCENT_WIDTH = sizeof " 99.9%" - 1,
    CALLS_WIDTH = 11,
    NARROW_BAR = 5,
    WIDE_BAR = 10,
    NARROW_LIST = 70,
    WIDE_LIST = 110,
};

static enum summary_part other_part(enum summary_part part) {
    return part == SUMMARY_INCLUSIVE ? SUMMARY_EXCLUSIVE : SUMMARY_INCLUSIVE;
}

static bool has_shares(const struct tallies *tallies) {
    return metric_has_shares(run_metric(tallies->run, tallies->metric));
}

struct figure_columns figures_lay_out(struct printer *printer, struct tallies *tallies,
                                      enum view_kind kind, enum summary_part lead) {
    const size_t spare_for_formula = 3;
    bool is_formula = metric_is_derived(run_metric(tallies->run, tallies->metric));
    struct figure_columns columns = {printer, tallies, kind, lead,
                                     .longest_bar = tallies_zoomed_total(tallies)};
    struct buffer total = {0};
    printer_add_cost(printer, &total, tallies->total);
    columns.cost_width = MAX(total.count + (is_formula ? spare_for_formula : 0), strlen("Incl."));
    array_free(&total);
    if (has_shares(tallies) && printer->width >= NARROW_LIST)
        columns.bar_width = printer->width < WIDE_LIST ? NARROW_BAR : WIDE_BAR;
    if (tallies->whole.calls != NO_METRIC && kind != VIEW_LINE)
        columns.calls_width = CALLS_WIDTH;
    columns.has_other = kind != VIEW_CALLERS && !tallies_view(tallies, kind)->has_only_own_costs;
    columns.width = columns.cost_width + PERCENT_WIDTH + 1 + columns.bar_width +
                    (columns.has_other ? 1 + columns.cost_width : 0) + columns.calls_width + 2;
    return columns;
}

void figures_print_titles(const struct figure_columns *columns) {
    static const char *const titles[SUMMARY_PARTS] = {
        [SUMMARY_INCLUSIVE] = "Incl.", [SUMMARY_EXCLUSIVE] = "Excl."};
    struct printer *printer = columns->printer;
    struct buffer text = {0};
    bool is_only_cost = !columns->has_other && columns->kind != VIEW_CALLERS;
    buffer_add_text(&text, is_only_cost ? "Cost" : titles[columns->lead]);
    print_flush_right(printer, &text, columns->cost_width, STYLE_BOLD);
    printer_put_blanks(printer, PERCENT_WIDTH + 1 + columns->bar_width);
    if (columns->has_other) {
        buffer_add_text(&text, titles[other_part(columns->lead)]);
        print_flush_right(printer, &text, 1 + columns->cost_width, STYLE_BOLD);
    }
    buffer_add_text(&text, columns->calls_width ? "Calls" : "");
    print_flush_right(printer, &text, columns->calls_width, STYLE_BOLD);
    printer_put_blanks(printer, 2);
    array_free(&text);
}

void figures_print(const struct figure_columns *columns, uint32_t row) {
    struct printer *printer = columns->printer;
    struct tallies *tallies = columns->tallies;
    if (!row) {
        printer_put_blanks(printer, columns->width);
        return;
    }
    struct buffer text = {0};
    double cost = tallies_value(tallies, columns->kind, row, columns->lead);
    printer_add_cost(printer, &text, cost);
    print_flush_right(printer, &text, columns->cost_width, cost != 0 ? STYLE_PLAIN : STYLE_FAINT);
    if (has_shares(tallies) && cost != 0)
        buffer_add_percent(&text, percent_of(cost, tallies->total));
    print_flush_right(printer, &text, PERCENT_WIDTH, STYLE_PLAIN);
    printer_put_blanks(printer, 1);
    print_bar(printer, fabs(cost / columns->longest_bar), columns->bar_width);
    if (columns->has_other) {
        cost = tallies_value(tallies, columns->kind, row, other_part(columns->lead));
        printer_add_cost(printer, &text, cost);
        print_flush_right(printer, &text, 1 + columns->cost_width,
                          cost != 0 ? STYLE_PLAIN : STYLE_FAINT);
    }
    if (columns->calls_width)
        buffer_add_rounded(&text, tallies_calls(tallies, columns->kind, row), 0);
    print_flush_right(printer, &text, columns->calls_width, STYLE_PLAIN);
    printer_put_blanks(printer, 2);
    array_free(&text);
}
