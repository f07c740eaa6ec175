#include "report/report.h"

#include "report/sections.h"

/* Says what the figures of a table of ranks or threads, of imbalance or of statistics are taken
 * over. */
static void print_population(struct printer *printer, const struct query *query,
                             const struct result *result) {
    const char *noun = result->sets.are_ranks ? "rank" : "thread";
    struct buffer line = {0};
    if (view_lists_threads(query->view.kind)) {
        buffer_add_text(&line, "The mean is ");
        printer_add_mean(printer, &line, result->set_mean);
        buffer_printf(&line, "%s over ", printer->unit);
    } else if (query->is_imbalance) {
        buffer_printf(&line, "Excess is the greatest %s's %s cost minus the mean of ", noun,
                      query->sort == SORT_INCLUSIVE ? "inclusive" : "exclusive");
    } else {
        buffer_add_text(&line, "Statistics are over ");
    }
    buffer_add_counted(&line, result->sets.list.count, noun);
    printer_put_line(printer, STYLE_PLAIN, &line);
    array_free(&line);
}

static const char *why_empty(const struct query *query) {
    if (query->view.pattern)
        return "Nothing that matches has any cost.";
    switch (query->view.kind) {
    case VIEW_LOOP:
        return "No loop has any cost.";
    case VIEW_VARIABLE:
        return "No variable has any cost.";
    default:
        return "Nothing has any cost.";
    }
}

static void print_text(struct printer *printer, struct metric_costs *costs,
                       const struct query *query, const struct result *result) {
    if (costs->metric != NO_METRIC) {
        section_print_heading(printer, costs);
        if (result->sets.list.count)
            print_population(printer, query, result);
        printer_end_line(printer);
    }
    struct table table = section_text_table(costs, query, result);
    table_print_text(&table, printer);
    section_print_left_out(printer, result->left_out);
    if (result->rows.count == 0) {
        printer_put(printer, STYLE_PLAIN, why_empty(query));
        printer_end_line(printer);
    }
}

bool report_query(struct printer *printer, struct metric_costs *costs, const struct query *query,
                  struct error *error) {
    struct result result;
    bool done = query_run(query, costs, &result, error);
    if (done && (printer->options.is_csv || printer->options.is_json))
        section_print_data(printer, costs, query, &result);
    else if (done)
        print_text(printer, costs, query, &result);
    result_free(&result);
    return done;
}
