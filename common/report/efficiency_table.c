/* The report of --efficiency. */
#include "report/report.h"

#include "report/sections.h"

#define AT(member) offsetof(struct efficiency, member)

static const struct {
    const char *key, *title, *meaning;
    size_t offset;
    bool is_percent;
} figures[] = {
    {"elapsed", "Elapsed time", "the longest thread's", AT(elapsed), false},
    {"greatest_useful", "Greatest useful time", "outside MPI, OpenMP and waiting",
     AT(greatest_useful), false},
    {"mean_useful", "Mean useful time", "", AT(mean_useful), false},
    {"load_balance", "Load balance", "mean / greatest", AT(load_balance), true},
    {"communication_efficiency", "Communication efficiency", "greatest / elapsed",
     AT(communication), true},
    {"parallel_efficiency", "Parallel efficiency", "their product", AT(parallel), true},
};

static const double *figure_of(const struct efficiency *efficiency, size_t which) {
    return (const void *)((const char *)efficiency + figures[which].offset);
}

void json_put_efficiency(struct json_writer *json, const struct efficiency *efficiency) {
    for (size_t i = 0; i < LENGTH(figures); i++)
        json_put_number(json, figures[i].key, *figure_of(efficiency, i));
}

static void print_figure(struct printer *printer, const struct efficiency *efficiency,
                         size_t which) {
    double figure = *figure_of(efficiency, which);
    const char *meaning = figures[which].meaning;
    struct buffer value = {0};
    struct buffer line = {0};
    if (isnan(figure)) {
        buffer_add_text(&value, "unknown");
        meaning = "";
    } else if (figures[which].is_percent) {
        buffer_add_percent(&value, figure);
    } else {
        buffer_add_rounded(&value, figure, decimals_for(efficiency->greatest_useful));
        buffer_add_text(&value, " s");
    }
    if (figures[which].offset == AT(elapsed) && *meaning && efficiency->is_elapsed_from_traces)
        meaning = "what the traces span";
    buffer_printf(&line, "%-24s %12s  %s", figures[which].title, buffer_text(&value), meaning);
    if (figures[which].offset == AT(greatest_useful) && efficiency->busiest)
        buffer_printf(&line, "; rank %u thread %u", efficiency->busiest->rank,
                      efficiency->busiest->thread);
    printer_put_line(printer, STYLE_PLAIN, &line);
    array_free(&value);
    array_free(&line);
}

static const char *remark_on(const struct efficiency *efficiency, const struct run *run) {
    if (run->has_sums)
        return "The input holds only sums, and efficiencies need the time of each thread.";
    if (efficiency->metric == NO_METRIC)
        return "The run has no time of its threads. Measure it with hpcrun -e REALTIME.";
    if (isnan(efficiency->elapsed))
        return "CPU time does not tell elapsed time. Measure with hpcrun -e REALTIME, or trace "
               "with -t.";
    if (!efficiency->is_parallel && efficiency->threads > 1)
        return "These threads belong to several programs, which need not have run side by side.";
    return NULL;
}

static void print_text(struct printer *printer, struct metric_costs *costs,
                       const struct efficiency *efficiency) {
    section_print_heading(printer, costs);
    printer_end_line(printer);
    for (size_t i = 0; i < LENGTH(figures); i++)
        print_figure(printer, efficiency, i);
    const char *remark = remark_on(efficiency, costs->run);
    if (!remark && !efficiency->busiest)
        remark = "Each figure is the mean over the runs.";
    if (remark) {
        printer_end_line(printer);
        printer_put(printer, STYLE_YELLOW, remark);
        printer_end_line(printer);
    }
}

void report_efficiency(struct printer *printer, struct answer *answer) {
    struct metric_costs *costs = &answer->costs;
    struct efficiency efficiency = answer->efficiency;
    if (printer->options.is_json) {
        struct json_writer json;
        section_begin_json(&json, printer, costs);
        json_put_efficiency(&json, &efficiency);
        section_end_json(&json);
    } else if (printer->options.is_csv) {
        struct table table = {.items = &efficiency, .count = 1};
        for (size_t i = 0; i < LENGTH(figures); i++)
            table_add(&table, figures[i].key, CELL_COUNT, figures[i].offset);
        table_print_csv(&table, printer);
    } else {
        print_text(printer, costs, &efficiency);
    }
}
