#include "report/report.h"

#include "report/sections.h"

/* Says what the figures of a table of units, of imbalance or of statistics are taken over. */
static void print_population(struct printer *printer, const struct question *question,
                             const struct findings *findings) {
    const char *unit = findings->is_across_ranks ? "rank" : "thread";
    struct buffer line = {0};
    if (view_lists_units(question->view.kind)) {
        buffer_add_text(&line, "The mean is ");
        printer_add_mean(printer, &line, findings->unit_mean);
        buffer_printf(&line, "%s over ", printer->unit);
    } else if (question->is_imbalance) {
        buffer_printf(&line, "Excess is the greatest %s's %s cost minus the mean of ", unit,
                      question->sort == SORT_INCLUSIVE ? "inclusive" : "exclusive");
    } else {
        buffer_add_text(&line, "Statistics are over ");
    }
    buffer_add_counted(&line, findings->unit_count, unit);
    printer_put_line(printer, STYLE_PLAIN, &line);
    array_free(&line);
}

static const char *why_empty(const struct question *question) {
    if (question->view.pattern)
        return "Nothing that matches has any cost.";
    switch (question->view.kind) {
    case VIEW_LOOP:
        return "No loop has any cost. Loops are known from structure files only.";
    case VIEW_VARIABLE:
        return "No variable has any cost.";
    default:
        return "Nothing has any cost.";
    }
}

static void print_text(struct printer *printer, struct inquiry *inquiry,
                       const struct question *question, const struct findings *findings) {
    if (inquiry->metric != NO_METRIC) {
        section_print_heading(printer, inquiry);
        if (findings->unit_count)
            print_population(printer, question, findings);
        printer_end_line(printer);
    }
    struct table table = section_text_table(inquiry, question, findings);
    table_print_text(&table, printer);
    section_print_left_out(printer, findings->left_out);
    if (findings->list.count == 0) {
        printer_put(printer, STYLE_PLAIN, why_empty(question));
        printer_end_line(printer);
    }
}

bool report_question(struct printer *printer, struct inquiry *inquiry,
                     const struct question *question, struct error *error) {
    struct findings findings;
    bool done = findings_make(&findings, inquiry, question, error);
    if (done && (printer->options.is_csv || printer->options.is_json))
        section_print_data(printer, inquiry, question, &findings);
    else if (done)
        print_text(printer, inquiry, question, &findings);
    findings_free(&findings);
    return done;
}
