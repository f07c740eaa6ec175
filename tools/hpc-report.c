/* hpc-report: answers questions about a stream as text, CSV or JSON. */
#include "driver/loader.h"
#include "metric/choice.h"
#include "report/report.h"

#include <limits.h>

enum {
    UNSET = -1,
    USUAL_ROWS = 20,
    USUAL_CALLER_LEVELS = 3,
    MOST_CALLER_LEVELS = 100,
};

static struct {
    struct print_options print;
    struct preparation_options preparation;
    const char *metric, *match, *callers, *source;
    int by, sort, across;
    unsigned rows, depth;
    double threshold;
    bool tree, hot_path, imbalance, stats, loops;
} given = {.by = UNSET, .sort = UNSET, .across = UNSET, .rows = UINT_MAX, .threshold = UNSET};

static const struct flag flags[] = {
    {'m', "metric", "NAME", FLAG_TEXT, &given.metric, "show this metric (default: a time)"},
    {'n', "rows", "N", FLAG_COUNT, &given.rows, "show N rows; 0 is all"},
    {0, "by", "function|loop|line|file|module|group|variable|activity|mpi-call|rank|thread",
     FLAG_CHOICE, &given.by, "add the cost up in these rows"},
    {0, "tree", NULL, FLAG_SWITCH, &given.tree, "show the call tree"},
    {0, "hot-path", NULL, FLAG_SWITCH, &given.hot_path, "follow the costliest calls"},
    {0, "callers", "REGEX", FLAG_TEXT, &given.callers, "show who calls the matching functions"},
    {0, "imbalance", NULL, FLAG_SWITCH, &given.imbalance,
     "order by the greatest rank minus the mean"},
    {0, "source", "FILE", FLAG_TEXT, &given.source, "list FILE with the cost of each line"},
    {0, "match", "REGEX", FLAG_TEXT, &given.match, "keep to the matching names"},
    {0, "sort", "exclusive|inclusive|name", FLAG_CHOICE, &given.sort, "order the rows by this"},
    {0, "stats", NULL, FLAG_SWITCH, &given.stats, "show mean, deviation, least and greatest"},
    {0, "across", "rank|thread", FLAG_CHOICE, &given.across, "take statistics over these"},
    {0, "depth", "N", FLAG_COUNT, &given.depth, "show N levels of a tree or of callers"},
    {0, "threshold", "PERCENT", FLAG_NUMBER, &given.threshold, "hide rows that cost less"},
    {0, "loops", NULL, FLAG_SWITCH, &given.loops, "show loops in the tree or the hot path"},
    PREPARATION_FLAGS(&given.preparation),
    PRINT_FLAGS(&given.print),
    {0},
};

static const struct command command = {
    .name = "hpc-report",
    .operands = "[MEASUREMENT|DATABASE|STREAM...]",
    .summary = "Show where the cost is: by default the top functions and loops, and the hot path.",
    .flags = flags,
    .sets = LOADER_FLAG_SETS,
};

static struct run run;
static struct metric_costs costs;
static struct printer printer;
static struct pattern pattern;

static void refuse_if(bool is_wrong, const char *message) {
    if (is_wrong)
        die_usage("%s", message);
}

static bool lists_threads(void) {
    return given.by != UNSET && view_lists_threads((enum view_kind)given.by);
}

static bool wants_spread(void) {
    return given.stats || given.imbalance || given.across != UNSET;
}

static bool lists_counters(void) {
    return given.by == VIEW_VARIABLE && !given.metric && !wants_spread();
}

static void check_usage(void) {
    bool is_table = given.by != UNSET || given.imbalance;
    bool has_paths = given.tree || given.hot_path;
    refuse_if(is_table + given.tree + given.hot_path + !!given.callers + !!given.source > 1,
              "choose one of --by or --imbalance, --tree, --hot-path, --callers and --source");
    refuse_if(given.print.is_csv && given.print.is_json, "choose one of --csv and --json");
    refuse_if(given.match && (given.callers || given.source),
              "--match does not go with --callers or --source");
    refuse_if(wants_spread() && (lists_threads() || given.hot_path || given.source),
              "--stats, --across and --imbalance do not go with --by rank, --by thread, "
              "--hot-path or --source");
    refuse_if(given.loops && !has_paths, "--loops goes with --tree or --hot-path");
    refuse_if(given.depth && !has_paths && !given.callers,
              "--depth goes with --tree, --hot-path or --callers");
    refuse_if(given.source && (given.sort != UNSET || given.threshold != UNSET),
              "--sort and --threshold do not go with --source");
    refuse_if(given.sort == SORT_EXCLUSIVE && (has_paths || given.callers),
              "trees are ordered by inclusive cost or by name");
    if (given.callers && given.depth > MOST_CALLER_LEVELS)
        die_usage("--callers shows at most %d levels", MOST_CALLER_LEVELS);
}

static const struct pattern *compile(const char *text) {
    struct error error;
    if (text && !pattern_compile(&pattern, text, &error))
        die_usage("%s", error.message);
    return text ? &pattern : NULL;
}

static struct query make_query(void) {
    bool is_data = given.print.is_csv || given.print.is_json;
    bool has_paths = given.tree || given.hot_path;
    bool is_tree = has_paths || given.callers;
    enum view_kind flat = given.by == UNSET ? VIEW_FUNCTION : (enum view_kind)given.by;
    bool is_plain = given.hot_path || given.source || lists_threads() || lists_counters();
    struct query query = {
        .view = {.kind = given.callers ? VIEW_CALLERS
                         : has_paths   ? VIEW_PATHS
                                       : flat,
                 .pattern = compile(given.callers ? given.callers : given.match),
                 .levels = given.depth ? given.depth : USUAL_CALLER_LEVELS,
                 .has_loops = given.loops},
        .sort = lists_counters() ? SORT_NAME : SORT_EXCLUSIVE,
        .most = is_data || is_tree || given.source ? 0 : USUAL_ROWS,
        .depth = has_paths ? given.depth : 0,
        .threshold =
            given.hot_path || (is_tree && !is_data && given.rows == UINT_MAX) ? USUAL_THRESHOLD : 0,
        .is_hot_path = given.hot_path,
        .has_statistics = wants_spread() || (is_data && !is_plain),
        .is_imbalance = given.imbalance,
        .across = given.imbalance ? ACROSS_RANKS_IF_MANY : ACROSS_THREADS,
    };
    if (given.sort != UNSET)
        query.sort = (enum sort_order)given.sort;
    if (given.rows != UINT_MAX)
        query.most = given.rows;
    if (given.threshold != UNSET)
        query.threshold = given.threshold;
    if (given.across != UNSET)
        query.across = (enum across)given.across;
    return query;
}

static bool wants_overview(void) {
    bool chooses_rows = given.by != UNSET || given.tree || given.hot_path || given.callers ||
                        given.imbalance || given.source;
    bool shapes_rows = given.match || given.sort != UNSET || given.stats || given.across != UNSET ||
                       given.threshold != UNSET;
    return !chooses_rows && !shapes_rows && !given.print.is_csv;
}

static enum run_needs needs_of(const struct query *query) {
    if (wants_spread() || lists_threads())
        return RUN_NEEDS_VALUES;
    return query->has_statistics && !wants_overview() ? RUN_WANTS_VALUES : RUN_NEEDS_SUMS;
}

static bool report(const struct query *query, struct error *error) {
    if (given.source)
        return report_source(&printer, &costs, given.source, query->most, error);
    if (wants_overview())
        return report_overview(&printer, &costs, given.rows == UINT_MAX ? NULL : &given.rows,
                               error);
    return report_query(&printer, &costs, query, error);
}

int main(int argc, char **argv) {
    struct operands paths = options_parse(&command, argc, argv);
    check_usage();
    struct query query = make_query();
    uint32_t metric = NO_METRIC;
    struct error error;
    struct loader loader;
    struct run_request request = {loader_start(&loader, paths), needs_of(&query),
                                  .preparation = given.preparation};
    bool is_read = run_read(&run, &request, &error);
    loader_finish(&loader);
    if (!is_read ||
        (!lists_counters() &&
         !metrics_choose(&run.dataset.metrics, given.metric, run.totals.items, &metric, &error)) ||
        !metric_costs_init(&costs, &run,
                           &(struct cost_request){&metric, .metric_count = !lists_counters()},
                           &error) ||
        !printer_open(&printer, &given.print, &error) || !report(&query, &error) ||
        !printer_close(&printer, &error))
        die(&error);
    return EXIT_SUCCESS;
}
