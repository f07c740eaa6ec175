#include "report/report.h"

#include "report/metric_columns.h"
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

static void print_sums_note(struct printer *printer, const struct result *result) {
    struct buffer line = {0};
    if (result->summed_threads)
        buffer_add_text(&line,
                        "Statistics are those stored with the sums; - cannot be known from them");
    else
        buffer_add_text(&line, "These statistics cannot be known from sums over threads");
    printer_put_line(printer, STYLE_YELLOW, &line);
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

static void print_table(struct printer *printer, struct metric_costs *costs,
                        const struct query *query, const struct result *result) {
    struct table table = section_text_table(costs, query, result);
    struct metric_columns columns = {0};
    if (costs->metrics.count > 1)
        metric_columns_add_text(&columns, &table, costs, query, result);
    table_print_text(&table, printer);
    metric_columns_free(&columns);
    section_print_left_out(printer, result->left_out);
}

static void print_text(struct printer *printer, struct metric_costs *costs,
                       const struct query *query, const struct result *result) {
    if (costs->metric != NO_METRIC) {
        section_print_heading(printer, costs);
        if (result->sets.list.count && !query->is_by_set)
            print_population(printer, query, result);
        else if (query->has_statistics && costs->run->has_sums)
            print_sums_note(printer, result);
        printer_end_line(printer);
    }
    print_table(printer, costs, query, result);
    if (result->rows.count == 0) {
        printer_put(printer, STYLE_PLAIN, why_empty(query));
        printer_end_line(printer);
    }
}

/* A table of activities is followed by one of the kinds of MPI call. */
static bool print_mpi_kinds(struct printer *printer, struct metric_costs *costs,
                            const struct query *activities, struct error *error) {
    struct query query = *activities;
    struct result kinds;
    query.view.splits_mpi = true;
    bool done = query_run(&query, costs, &kinds, error);
    if (done && kinds.rows.count) {
        printer_end_line(printer);
        print_table(printer, costs, &query, &kinds);
    }
    result_free(&kinds);
    return done;
}

bool report_query(struct printer *printer, struct metric_costs *costs, const struct query *query,
                  struct error *error) {
    struct result result;
    bool done = query_run(query, costs, &result, error);
    bool is_data = printer->options.is_csv || printer->options.is_json;
    if (done && is_data)
        section_print_data(printer, costs, query, &result);
    else if (done)
        print_text(printer, costs, query, &result);
    result_free(&result);
    if (done && !is_data && query->view.kind == VIEW_ACTIVITY && !query->view.splits_mpi)
        done = print_mpi_kinds(printer, costs, query, error);
    return done;
}
