/* hpc-report: answers a question about a run as text, CSV or JSON. */
#include "driver/loader.h"
#include "report/report.h"

static struct print_options print;
static struct preparation_options preparation;
static struct question_flags asked;
static struct loader loader;

static const struct flag flags[] = {
    PREPARATION_FLAGS(&preparation),
    PRINT_FLAGS(&print),
    {0},
};

static const struct command command = {
    .name = "hpc-report",
    .operands = "[MEASUREMENT|DATABASE|STREAM...]",
    .summary = "Show where the cost is: by default a summary of the run, and what is wrong.",
    .leading_flags = asked.list,
    .flags = flags,
    .sets = LOADER_FLAG_SETS(&loader),
};

int main(int argc, char **argv) {
    static struct run run;
    static struct answer answer;
    static struct printer printer;
    struct error error;
    loader_init(&loader);
    question_flags_init(&asked);
    struct run_request reading = {.paths = options_parse(&command, argc, argv)};
    struct answer_request request = {&run, .jobs = loader.options.running.job_count,
                                     .binaries = &loader.options.overlay.resolver};
    if (print.is_csv && print.is_json)
        die_usage("choose one of --csv and --json");
    if (!question_flags_take(&asked, !print.is_csv, &request.question, &error))
        die_usage("%s", error.message);
    request.question.is_for_data = print.is_csv || print.is_json;
    reading.preparation = preparation;
    question_add_needs(&request.question, &reading);

    if (!loader_read_run(&loader, &run, &reading, &error) ||
        !printer_open(&printer, &print, &error) || !answer_make(&answer, &request, &error) ||
        !report_answer(&printer, &answer, &error) || !printer_close(&printer, &error))
        die(&error);
    return EXIT_SUCCESS;
}
