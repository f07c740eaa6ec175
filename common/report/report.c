#include "report/report.h"

#include "report/sections.h"
#include "report/timeline_chart.h"

/* Says what the figures of a table of ranks or threads, of imbalance or of statistics are taken
 * over. */
static void print_population(struct printer *printer, const struct query *query,
                             const struct result *result) {
    const char *noun = thread_sets_noun(&result->sets);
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

static void print_text(struct printer *printer, struct answer *answer) {
    if (answer->costs.metric != NO_METRIC) {
        section_print_heading(printer, &answer->costs);
        if (answer->result.sets.list.count && !answer->query.is_by_set)
            print_population(printer, &answer->query, &answer->result);
        else if (answer->query.has_statistics && answer->costs.run->has_sums)
            print_sums_note(printer, &answer->result);
    }
    for (size_t i = 0; i < answer->sentences.count; i++) {
        printer_put(printer, STYLE_PLAIN, answer->sentences.items[i]);
        printer_end_line(printer);
    }
    for (size_t i = 0; i < answer->tables.count; i++) {
        struct answer_table *shown = &answer->tables.items[i];
        if (i > 0 || answer->costs.metric != NO_METRIC)
            printer_end_line(printer);
        table_print_text(&shown->table, printer);
        section_print_left_out(printer, shown->left_out);
        if (shown->table.count == 0 && shown->if_empty) {
            printer_put(printer, STYLE_PLAIN, shown->if_empty);
            printer_end_line(printer);
        }
    }
}

static void put_totals(struct json_writer *json, struct metric_costs *costs) {
    json_begin_object(json, "totals");
    for (size_t i = 0; i < costs->metrics.count; i++) {
        uint32_t metric = costs->metrics.items[i];
        json_put_number(json, run_metric(costs->run, metric)->name,
                        metric_costs_total_of(costs, metric));
    }
    json_end_object(json);
}

static void print_json(struct printer *printer, struct answer *answer) {
    struct json_writer json;
    section_begin_json(&json, printer, &answer->costs);
    if (answer->costs.metrics.count > 1)
        put_totals(&json, &answer->costs);
    for (size_t i = 0; i < answer->figures.count; i++)
        json_put_number(&json, answer->figures.items[i].key, answer->figures.items[i].value);
    for (size_t i = 0; i < answer->tables.count; i++)
        table_print_json(&answer->tables.items[i].table, printer, &json,
                         answer->tables.items[i].key);
    section_end_json(&json);
}

static void report_tables(struct printer *printer, struct answer *answer) {
    if (printer->options.is_csv)
        table_print_csv(&answer->tables.items[0].table, printer);
    else if (printer->options.is_json)
        print_json(printer, answer);
    else
        print_text(printer, answer);
}

bool report_answer(struct printer *printer, struct answer *answer, struct error *error) {
    static void (*const drawers[])(struct printer *, struct answer *) = {
        [ANSWER_TABLES] = report_tables,         [ANSWER_OVERVIEW] = report_overview,
        [ANSWER_EFFICIENCY] = report_efficiency, [ANSWER_SOURCE] = report_source,
        [ANSWER_ASSEMBLY] = report_assembly,
    };
    if (answer->form == ANSWER_TIMELINE)
        return report_timeline(printer, answer->request.run, answer->timeline,
                               !answer_word(answer, ASK_ROWS), error);
    drawers[answer->form](printer, answer);
    return true;
}
