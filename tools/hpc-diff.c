/* hpc-diff: compares two runs, or repeats of them, and can fail when cost has grown. */
#include "driver/loader.h"
#include "report/changes.h"

#include <limits.h>

enum {
    EXIT_OVER_LIMIT = 1,
    EXIT_TROUBLE = 2,
    EXIT_CANNOT_TELL = 3,
    UNSET = -1,
    USUAL_ROWS = 15,
};

/* In the order of --by. The last is for the total alone, whose functions show the noise. */
static const enum view_kind views[] = {VIEW_FUNCTION, VIEW_PATHS,    VIEW_LOOP,    VIEW_LINE,
                                       VIEW_MODULE,   VIEW_ACTIVITY, VIEW_FUNCTION};

static struct {
    struct print_options print;
    struct preparation_options preparation;
    struct string_list metrics;
    int by, scaling;
    unsigned rows;
    double limit, floor, threshold;
    bool inclusive, is_markdown, has_vs;
} given = {.by = UNSET, .scaling = SCALING_NONE, .rows = UINT_MAX, .limit = NAN, .threshold = NAN};

static struct loader loader;

static const struct flag flags[] = {
    VS_FLAG(&given.has_vs),
    {'m', "metric", "NAME", FLAG_LIST, &given.metrics, "compare this metric; twice: A's, then B's"},
    {'n', "rows", "N", FLAG_COUNT, &given.rows, "show the N greatest changes; 0 is all"},
    {0, "by", "function|path|loop|line|module|activity|total", FLAG_CHOICE, &given.by,
     "what to compare"},
    {0, "inclusive", NULL, FLAG_SWITCH, &given.inclusive, "judge by inclusive cost"},
    {0, "scaling", "strong|weak", FLAG_CHOICE, &given.scaling, "show what B loses against ideal"},
    {0, "fail-over", "PERCENT", FLAG_NUMBER, &given.limit,
     "exit with 1 if anything grew by more; 3 if noise may have done it"},
    {0, "min", "COST", FLAG_NUMBER, &given.floor, "ignore changes up to COST (times: seconds)"},
    {0, "threshold", "PERCENT", FLAG_NUMBER, &given.threshold,
     "hide changes below this part of A's total"},
    {0, "markdown", NULL, FLAG_SWITCH, &given.is_markdown, "write Markdown, for a comment in CI"},
    PREPARATION_FLAGS(&given.preparation),
    PRINT_FLAGS(&given.print),
    {0},
};

static const struct command command = {
    .name = "hpc-diff",
    .operands = "A B | A... --vs B...",
    .summary = "Show what changed from A to B: measurements, databases or streams. One may be -.",
    .flags = flags,
    .sets = LOADER_FLAG_SETS(&loader),
    .failure_status = EXIT_TROUBLE,
};

static void find_sides(int argc, char **argv, struct operands sides[SIDES]) {
    options_parse_sides(&command, argc, argv, sides);
    if (sides[SIDE_B].items)
        return;
    if (sides[SIDE_A].count != SIDES)
        die_usage("two streams are needed, not %zu; for repeats, write A... --vs B...",
                  sides[SIDE_A].count);
    sides[SIDE_A].count = 1;
    sides[SIDE_B] = (struct operands){sides[SIDE_A].items + 1, 1};
}

static void check_usage(void) {
    if (given.metrics.count > SIDES)
        die_usage("--metric may be given twice at most");
    if (given.print.is_csv + given.print.is_json + given.is_markdown > 1)
        die_usage("choose one of --csv, --json and --markdown");
}

static void fill_request(struct comparison_request *request, bool is_data) {
    request->loader = &loader.runs;
    request->preparation = given.preparation;
    request->metrics = &given.metrics;
    request->scaling = (enum scaling_kind)given.scaling;
    request->by = request->scaling == SCALING_NONE ? VIEW_FUNCTION : VIEW_PATHS;
    if (given.by != UNSET)
        request->by = views[given.by];
    request->is_total_only = given.by == (int)LENGTH(views) - 1;
    request->part = given.inclusive ? SUMMARY_INCLUSIVE : SUMMARY_EXCLUSIVE;
    request->limit = given.limit;
    request->floor = given.floor;
    request->shows_unchanged = is_data;
    if (given.rows != UINT_MAX)
        request->most = given.rows;
    else if (!is_data && request->by != VIEW_PATHS)
        request->most = USUAL_ROWS;
    if (!isnan(given.threshold))
        request->threshold = given.threshold;
    else if (!is_data && given.rows == UINT_MAX && !isnan(given.limit))
        request->threshold = INFINITY;
    else if (!is_data && given.rows == UINT_MAX && request->by == VIEW_PATHS)
        request->threshold = USUAL_THRESHOLD;
}

int main(int argc, char **argv) {
    static struct comparison comparison;
    static struct printer printer;
    loader_init(&loader);
    struct comparison_request request = {0};
    find_sides(argc, argv, request.paths);
    check_usage();
    bool is_data = given.print.is_csv || given.print.is_json;
    fill_request(&request, is_data);
    struct error error;
    if (!comparison_make(&comparison, &request, &error) ||
        !printer_open(&printer, &given.print, &error))
        die(&error);
    if (is_data)
        report_changes_as_data(&printer, &comparison, &request);
    else
        report_changes(&printer, &comparison, &request, given.is_markdown);
    if (!printer_close(&printer, &error))
        die(&error);
    int status = comparison_is_over(&comparison)       ? EXIT_OVER_LIMIT
                 : comparison_cannot_tell(&comparison) ? EXIT_CANNOT_TELL
                                                       : EXIT_SUCCESS;
    if (status == EXIT_CANNOT_TELL && (is_data || given.print.path))
        warn_that_it_cannot_tell(&comparison);
    comparison_free(&comparison);
    return status;
}
