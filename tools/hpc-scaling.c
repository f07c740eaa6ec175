/* hpc-scaling: speed-up and efficiency from runs of several sizes, and what loses most. */
#include "driver/loader.h"
#include "export/scaling_plot.h"
#include "report/scaling_table.h"

#include <limits.h>

enum {
    USUAL_ROWS = 10
};

static struct {
    struct print_options print;
    struct preparation_options preparation;
    struct string_list metrics;
    unsigned rows;
    bool is_weak, is_svg, lists_functions;
} given = {.rows = UINT_MAX};

static struct loader loader;

static const struct flag flags[] = {
    {0, "weak", NULL, FLAG_SWITCH, &given.is_weak, "the work grows with the number of threads"},
    {'m', "metric", "NAME", FLAG_LIST, &given.metrics,
     "take costs from this metric; again, for runs that lack it"},
    {'n', "rows", "N", FLAG_COUNT, &given.rows, "show the N functions that lose most; 0 is all"},
    {0, "svg", NULL, FLAG_SWITCH, &given.is_svg, "plot speed-up and efficiency"},
    {0, "functions", NULL, FLAG_SWITCH, &given.lists_functions,
     "with --csv, write the functions and not the sizes"},
    PREPARATION_FLAGS(&given.preparation),
    PRINT_FLAGS(&given.print),
    {0},
};

static const struct command command = {
    .name = "hpc-scaling",
    .operands = "RUN...",
    .summary = "Show how a program scales, from measurements, databases or streams in any order.",
    .flags = flags,
    .sets = LOADER_FLAG_SETS(&loader),
};

static void check_usage(struct operands paths) {
    if (paths.count == 0)
        die_usage("no runs are given; see hpc-scaling --help");
    if (given.print.is_csv + given.print.is_json + given.is_svg > 1)
        die_usage("choose one of --csv, --json and --svg");
    if (given.lists_functions && !given.print.is_csv)
        die_usage("--functions goes with --csv");
    refuse_repeated_input(&paths, 1);
}

static bool print_study(const struct study *study, struct error *error) {
    if (study->untimed && given.is_svg)
        return fail(error, "%s: " ELAPSED_TIME_ADVICE, study->untimed->label);
    if (study->unfinished && given.is_svg)
        return fail(error, "%s has no speed-up to plot, since it lacks much of the work",
                    study->unfinished->label_of_least);
    if (study->untimed && (given.print.is_csv || given.print.is_json))
        message_warning("%s: " ELAPSED_TIME_ADVICE, study->untimed->label);
    struct printer printer;
    if (!printer_open(&printer, &given.print, error))
        return false;
    if (given.is_svg)
        buffer_add_scaling_plot(&printer.output.pending, study);
    else
        report_study(&printer, study, given.lists_functions);
    return printer_close(&printer, error);
}

int main(int argc, char **argv) {
    loader_init(&loader);
    struct operands paths = options_parse(&command, argc, argv);
    check_usage(paths);
    struct study_request request = {
        .paths = paths,
        .loader = &loader.runs,
        .preparation = given.preparation,
        .metrics = &given.metrics,
        .kind = given.is_weak ? SCALING_WEAK : SCALING_STRONG,
        .most = given.print.is_csv || given.print.is_json ? 0 : USUAL_ROWS,
    };
    if (given.rows != UINT_MAX)
        request.most = given.rows;
    struct study study;
    struct error error;
    bool done = study_make(&study, &request, &error) && print_study(&study, &error);
    study_free(&study);
    string_list_free(&given.metrics);
    if (!done)
        die(&error);
    return EXIT_SUCCESS;
}
