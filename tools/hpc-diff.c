/* hpc-diff: compares two runs by function or by call path. */
#include "driver/loader.h"
#include "report/changes.h"

#include <limits.h>

enum {
    EXIT_OVER_LIMIT = 1,
    EXIT_TROUBLE = 2,
    UNSET = -1,
    BY_PATH = 1,
    USUAL_ROWS = 15,
};

static struct {
    struct print_options print;
    struct preparation_options preparation;
    struct string_list metrics;
    int by, scaling;
    unsigned rows;
    double limit, floor, threshold;
    bool inclusive;
} given = {.by = UNSET, .scaling = SCALING_NONE, .rows = UINT_MAX, .limit = NAN, .threshold = NAN};

static const struct flag flags[] = {
    {'m', "metric", "NAME", FLAG_LIST, &given.metrics, "compare this metric; twice: A's, then B's"},
    {'n', "rows", "N", FLAG_COUNT, &given.rows, "show the N greatest changes; 0 is all"},
    {0, "by", "function|path", FLAG_CHOICE, &given.by, "compare functions or call paths"},
    {0, "inclusive", NULL, FLAG_SWITCH, &given.inclusive, "judge by inclusive cost"},
    {0, "scaling", "strong|weak", FLAG_CHOICE, &given.scaling, "show what B loses against ideal"},
    {0, "fail-over", "PERCENT", FLAG_NUMBER, &given.limit, "exit with 1 if anything grew by more"},
    {0, "min", "COST", FLAG_NUMBER, &given.floor, "ignore changes up to COST (times: seconds)"},
    {0, "threshold", "PERCENT", FLAG_NUMBER, &given.threshold,
     "hide changes below this part of A's total"},
    PREPARATION_FLAGS(&given.preparation),
    PRINT_FLAGS(&given.print),
    {0},
};

static const struct command command = {
    .name = "hpc-diff",
    .operands = "A B",
    .summary = "Show what changed from A to B: measurements, databases or streams. One may be -.",
    .flags = flags,
    .sets = LOADER_FLAG_SETS,
    .failure_status = EXIT_TROUBLE,
};

static struct run runs[SIDES];
static struct comparison comparison;
static struct printer printer;

static void check_usage(struct operands paths) {
    if (paths.count != SIDES)
        die_usage("two streams are needed, not %zu; see hpc-diff --help", paths.count);
    if (strcmp(paths.items[SIDE_A], "-") == 0 && strcmp(paths.items[SIDE_B], "-") == 0)
        die_usage("only one of the streams can be standard input");
    if (given.metrics.count > SIDES)
        die_usage("--metric may be given twice at most");
    if (given.print.is_csv && given.print.is_json)
        die_usage("choose one of --csv and --json");
}

static struct comparison_request make_request(void) {
    bool is_data = given.print.is_csv || given.print.is_json;
    bool by_path = given.by == UNSET ? given.scaling != SCALING_NONE : given.by == BY_PATH;
    struct comparison_request request = {
        .by_path = by_path,
        .scaling = (enum scaling)given.scaling,
        .part = given.inclusive ? SUMMARY_INCLUSIVE : SUMMARY_EXCLUSIVE,
        .limit = given.limit,
        .floor = given.floor,
        .most = is_data || by_path ? 0 : USUAL_ROWS,
        .threshold = by_path && !is_data && given.rows == UINT_MAX ? USUAL_THRESHOLD : 0,
        .shows_unchanged = is_data,
    };
    if (given.rows != UINT_MAX)
        request.most = given.rows;
    else if (!isnan(given.limit) && !is_data)
        request.threshold = INFINITY; /* leaves what is over the limit */
    if (!isnan(given.threshold))
        request.threshold = given.threshold;
    return request;
}

int main(int argc, char **argv) {
    struct operands paths = options_parse(&command, argc, argv);
    check_usage(paths);
    struct comparison_request request = make_request();
    enum run_needs needs = request.scaling == SCALING_WEAK ? RUN_NEEDS_PROFILES : RUN_NEEDS_SUMS;
    const char *labels[SIDES];
    struct error error;
    for (size_t side = 0; side < SIDES; side++) {
        labels[side] = strcmp(paths.items[side], "-") == 0 ? "standard input" : paths.items[side];
        struct loader loader;
        struct operands streams = loader_start(&loader, (struct operands){paths.items + side, 1});
        struct run_request reading = {streams, needs, .preparation = given.preparation};
        bool is_read = run_read(&runs[side], &reading, &error);
        loader_finish(&loader);
        if (!is_read)
            die(&error);
    }
    uint32_t metrics[SIDES];
    if (!match_metrics(runs, labels, &given.metrics, metrics, &error) ||
        !comparison_make(&comparison, runs, metrics, &request, &error) ||
        !printer_open(&printer, &given.print, &error))
        die(&error);
    report_changes(&printer, &comparison, &request, labels);
    if (!printer_close(&printer, &error))
        die(&error);
    return comparison_is_over(&comparison) ? EXIT_OVER_LIMIT : EXIT_SUCCESS;
}
