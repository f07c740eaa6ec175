/* hpc-browse: explores a run on the full screen of a terminal. */
#include "analysis/timeline/blame.h"
#include "base/message.h"
#include "browse/browse.h"
#include "browse/terminal.h"
#include "driver/loader.h"
#include "metric/metric.h"

static struct {
    struct preparation_options preparation;
    const char *metric;
    bool blame;
} given;

static struct loader loader;

static const struct flag flags[] = {
    {'m', "metric", "NAME", FLAG_TEXT, &given.metric, "start with this metric (default: a time)"},
    {0, "blame", NULL, FLAG_SWITCH, &given.blame, "charge waiting to the code that is waited for"},
    PREPARATION_FLAGS(&given.preparation),
    {0},
};

static const struct command command = {
    .name = "hpc-browse",
    .operands = "[MEASUREMENT|DATABASE|STREAM...]",
    .summary = "Explore a run in the terminal: call tree, callers, source, ranks and timeline.",
    .flags = flags,
    .sets = LOADER_FLAG_SETS(&loader),
};

static struct run run;

static bool choose_metric(uint32_t *metric, struct error *error) {
    if (given.blame &&
        !run_add_blame(&run, &(struct blame_request){.jobs = loader.options.running.job_count},
                       metric, error))
        return false;
    return (given.blame && !given.metric) ||
           metrics_choose(&run.dataset.metrics, given.metric, run.totals.items, metric, error);
}

int main(int argc, char **argv) {
    loader_init(&loader);
    struct operands paths = options_parse(&command, argc, argv);
    struct error error;
    if (!terminal_check(&error))
        die(&error);
    warning_log_start();
    struct run_request request = {paths, RUN_WANTS_VALUES, .keeps_traces = true,
                                  .is_explored = true, .preparation = given.preparation};
    uint32_t metric;
    if (!loader_read_run(&loader, &run, &request, &error) || !choose_metric(&metric, &error))
        die(&error);
    struct string_list warnings = warning_log_finish();
    struct answer_request asking = {&run, .jobs = loader.options.running.job_count,
                                    .binaries = &loader.options.overlay.resolver};
    bool done = browse(&asking, &warnings, metric, &error);
    string_list_free(&warnings);
    if (!done)
        die(&error);
    return EXIT_SUCCESS;
}
