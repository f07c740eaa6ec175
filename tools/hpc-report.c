/* hpc-report: answers questions about a stream as text, CSV or JSON. */
#include "analysis/blame.h"
#include "base/text.h"
#include "driver/loader.h"
#include "filter/window.h"
#include "metric/choice.h"
#include "report/assembly_listing.h"
#include "report/report.h"
#include "report/timeline_chart.h"

#include <limits.h>

enum {
    UNSET = -1,
    USUAL_ROWS = 20,
    USUAL_CALLER_LEVELS = 3,
    MOST_CALLER_LEVELS = 100,
    MOST_BINS = 100000,
};

static struct {
    struct print_options print;
    struct preparation_options preparation;
    struct string_list metrics;
    const char *rows_by, *activity, *match, *callers, *source, *assembly, *time;
    int by, split_by; /* the views that rows_by names */
    int sort, across;
    unsigned rows, depth, bins;
    double threshold;
    bool tree, hot_path, imbalance, stats, loops, timeline, blame, efficiency;
} given = {.by = UNSET,
           .split_by = UNSET,
           .sort = UNSET,
           .across = UNSET,
           .rows = UINT_MAX,
           .threshold = UNSET};

static const struct flag flags[] = {
    {'m', "metric", "NAME", FLAG_LIST, &given.metrics,
     "show this metric (default: a time); repeatable"},
    {'n', "rows", "N", FLAG_COUNT, &given.rows, "show N rows; 0 is all"},
    {0, "by", "ROWS[,rank|,thread]", FLAG_TEXT, &given.rows_by,
     "function, loop, line, file, module, group, variable, activity, call, rank or thread"},
    {0, "efficiency", NULL, FLAG_SWITCH, &given.efficiency,
     "show elapsed time and the efficiencies"},
    {0, "tree", NULL, FLAG_SWITCH, &given.tree, "show the call tree"},
    {0, "hot-path", NULL, FLAG_SWITCH, &given.hot_path, "follow the costliest calls"},
    {0, "callers", "REGEX", FLAG_TEXT, &given.callers, "show who calls the matching functions"},
    {0, "imbalance", NULL, FLAG_SWITCH, &given.imbalance,
     "order by the greatest rank minus the mean"},
    {0, "source", "FILE", FLAG_TEXT, &given.source, "list FILE with the cost of each line"},
    {0, "asm", "FUNCTION", FLAG_TEXT, &given.assembly, "list its instructions with their cost"},
    {0, "timeline", NULL, FLAG_SWITCH, &given.timeline, "show what each rank does over time"},
    {0, "time", "FROM:TO", FLAG_TEXT, &given.time, "keep the timeline to these seconds"},
    {0, "bins", "N", FLAG_COUNT, &given.bins, "divide the timeline into N steps"},
    {0, "blame", NULL, FLAG_SWITCH, &given.blame, "charge waiting to the code that is waited for"},
    {0, "match", "REGEX", FLAG_TEXT, &given.match, "keep to the matching names"},
    {0, "activity", "NAME", FLAG_TEXT, &given.activity, "count only the cost of this activity"},
    {0, "sort", "exclusive|inclusive|name", FLAG_CHOICE, &given.sort, "order the rows by this"},
    {0, "stats", NULL, FLAG_SWITCH, &given.stats, "show mean, deviation, least and greatest"},
    {0, "across", "rank|thread", FLAG_CHOICE, &given.across, "take statistics over these"},
    {0, "depth", "N", FLAG_COUNT, &given.depth,
     "show N levels of a tree or of callers; in a timeline, level N"},
    {0, "threshold", "PERCENT", FLAG_NUMBER, &given.threshold, "hide rows that cost less"},
    {0, "loops", NULL, FLAG_SWITCH, &given.loops, "show loops in the tree or the hot path"},
    PREPARATION_FLAGS(&given.preparation),
    PRINT_FLAGS(&given.print),
    {0},
};

static const struct command command = {
    .name = "hpc-report",
    .operands = "[MEASUREMENT|DATABASE|STREAM...]",
    .summary = "Show where the cost is: by default a summary of the run, and what is wrong.",
    .flags = flags,
    .sets = LOADER_FLAG_SETS,
};

static struct run run;
static struct metric_costs costs;
static struct printer printer;
static struct pattern pattern;
static struct activity_choice activity;
static bool *activity_contexts; /* NULL without --activity */

static void refuse_if(bool is_wrong, const char *message) {
    if (is_wrong)
        die_usage("%s", message);
}

/* Takes "function", "rank" or "function,rank". */
static void parse_by(const char *text) {
    static const char *const names[] = {"function", "loop",     "line", "file", "module", "group",
                                        "variable", "activity", "call", "rank", "thread"};
    char *first = copy_bytes(text, strcspn(text, ","));
    const char *second = strchr(text, ',');
    given.by = text_find(names, LENGTH(names), first);
    free(first);
    if (second)
        given.split_by = text_find(names, LENGTH(names), second + 1);
    if (given.by == UNSET || (second && given.split_by == UNSET))
        die_usage("--by takes function, loop, line, file, module, group, variable, activity, call, "
                  "rank or thread, not '%s'",
                  text);
    if (second && view_lists_threads((enum view_kind)given.by)) {
        int sets = given.by;
        given.by = given.split_by;
        given.split_by = sets;
    }
    refuse_if(second && (view_lists_threads((enum view_kind)given.by) ||
                         !view_lists_threads((enum view_kind)given.split_by)),
              "of two words in --by, one must be rank or thread, as in function,rank");
}

static bool lists_threads(void) {
    return given.by != UNSET && view_lists_threads((enum view_kind)given.by);
}

static bool wants_spread(void) {
    return given.stats || given.imbalance || given.across != UNSET;
}

static bool lists_counters(void) {
    return given.by == VIEW_VARIABLE && !given.metrics.count && !wants_spread() &&
           given.split_by == UNSET;
}

static struct timeline_request make_timeline_request(void) {
    refuse_if(given.by != UNSET || given.tree || given.hot_path || given.callers ||
                  given.imbalance || given.source || given.blame || given.metrics.count ||
                  given.efficiency || given.match || given.stats || given.loops ||
                  given.sort != UNSET || given.threshold != UNSET,
              "--timeline goes only with --time, --bins, --depth, --across, --activity and -n");
    if (given.bins > MOST_BINS)
        die_usage("--bins takes at most %d", MOST_BINS);
    struct time_window window;
    struct error error;
    if (!time_window_init(&window, given.time ? given.time : ":", &error))
        die_usage("--time: %s", error.message);
    return (struct timeline_request){
        .from = window.from,
        .to = window.to,
        .columns = given.bins,
        .most_lanes = given.rows == UINT_MAX ? 0 : given.rows,
        .across = given.across == UNSET ? ACROSS_RANKS_IF_MANY : (enum across)given.across,
        .depth = given.depth,
        .jobs = running_jobs(),
    };
}

static void check_usage(void) {
    bool is_table = given.by != UNSET || given.imbalance;
    bool has_paths = given.tree || given.hot_path;
    refuse_if(given.assembly &&
                  (is_table || has_paths || given.callers || given.source || given.efficiency ||
                   given.timeline || given.blame || given.match || wants_spread() ||
                   given.metrics.count > 1 || given.sort != UNSET || given.threshold != UNSET),
              "--asm goes only with -m, -n and --activity");
    refuse_if(is_table + given.tree + given.hot_path + !!given.callers + !!given.source +
                      given.efficiency >
                  1,
              "choose one of --by or --imbalance, --tree, --hot-path, --callers, --source and "
              "--efficiency");
    refuse_if(given.print.is_csv && given.print.is_json, "choose one of --csv and --json");
    if (given.timeline)
        return;
    refuse_if(given.time || given.bins,
              "--time and --bins go with --timeline; hpc-filter --time serves other questions");
    refuse_if(given.blame && given.metrics.count,
              "--blame shows a metric of its own, and takes no -m");
    refuse_if(given.match && (given.callers || given.source),
              "--match does not go with --callers or --source");
    refuse_if(wants_spread() && (lists_threads() || given.hot_path || given.source),
              "--stats, --across and --imbalance do not go with --by rank, --by thread, "
              "--hot-path or --source");
    refuse_if(wants_spread() && given.split_by != UNSET,
              "--stats, --across and --imbalance do not go with rows for each rank or thread");
    refuse_if(given.efficiency && (given.activity || given.blame || given.match || wants_spread()),
              "--efficiency is of the whole run, and takes no option that selects rows");
    refuse_if(given.metrics.count > 1 && (given.source || given.efficiency),
              "--source and --efficiency take one metric");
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
    bool is_plain = given.hot_path || given.source || given.assembly || lists_threads() ||
                    lists_counters() || given.split_by != UNSET;
    struct query query = {
        .view = {.kind = given.callers ? VIEW_CALLERS
                         : has_paths   ? VIEW_PATHS
                                       : flat,
                 .pattern = compile(given.callers ? given.callers : given.match),
                 .levels = given.depth ? given.depth : USUAL_CALLER_LEVELS,
                 .has_loops = given.loops},
        .sort = lists_counters() ? SORT_NAME : SORT_EXCLUSIVE,
        .most = is_data || is_tree || given.source || given.assembly ? 0 : USUAL_ROWS,
        .depth = has_paths ? given.depth : 0,
        .threshold =
            given.hot_path || (is_tree && !is_data && given.rows == UINT_MAX) ? USUAL_THRESHOLD : 0,
        .is_hot_path = given.hot_path,
        .has_statistics = wants_spread() || (is_data && !is_plain && !given.blame),
        .is_imbalance = given.imbalance,
        .across = given.imbalance ? ACROSS_RANKS_IF_MANY : ACROSS_THREADS,
    };
    /* A rank's time in MPI_Wait lies in what that calls. */
    if (lists_threads() && given.match)
        query.sort = SORT_INCLUSIVE;
    if (given.split_by != UNSET) {
        query.is_by_set = true;
        query.across = given.split_by == VIEW_RANK ? ACROSS_RANKS : ACROSS_THREADS;
    }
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
                        given.imbalance || given.source || given.blame;
    bool shapes_rows = given.match || given.sort != UNSET || given.stats || given.across != UNSET ||
                       given.threshold != UNSET || given.metrics.count > 1;
    return !chooses_rows && !shapes_rows && !given.print.is_csv;
}

static enum run_needs needs_of(const struct query *query) {
    if (given.timeline)
        return RUN_NEEDS_PROFILES;
    if (given.efficiency)
        return RUN_NEEDS_SUMS;
    if (wants_spread() || lists_threads() || query->is_by_set)
        return RUN_NEEDS_VALUES;
    if (given.blame)
        return RUN_NEEDS_PROFILES;
    return query->has_statistics && !wants_overview() ? RUN_WANTS_VALUES : RUN_NEEDS_SUMS;
}

static bool choose_activity(struct error *error) {
    if (!given.activity)
        return true;
    if (!activity_choose(&run.activities.rules, given.activity, &activity, error))
        return false;
    activity_contexts = contexts_of_activity(&run, activity);
    return true;
}

/* For MPI and OpenMP, --activity says whose waiting is blamed, and for the others on what. */
static bool add_up_blame(struct error *error) {
    bool selects_waiting = given.activity && (activity.activity == ACTIVITY_MPI ||
                                              activity.activity == ACTIVITY_OPENMP);
    struct blame_request blame = {selects_waiting ? activity_contexts : NULL, running_jobs()};
    uint32_t metric;
    if (!run_add_blame(&run, &blame, &metric, error))
        return false;
    struct cost_request request = {&metric, .metric_count = 1};
    if (given.activity && !selects_waiting) {
        free(activity_contexts); /* the tree has grown */
        activity_contexts = contexts_of_activity(&run, activity);
        request.contexts = activity_contexts;
        request.part_name = activity.name;
    }
    return metric_costs_init(&costs, &run, &request, error);
}

static bool add_up_costs(struct error *error) {
    size_t count = lists_counters() ? 0 : MAX(given.metrics.count, 1);
    uint32_t *metrics = allocate(count, sizeof *metrics);
    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        const char *name = given.metrics.count ? given.metrics.items[i] : NULL;
        done = metrics_choose(&run.dataset.metrics, name, run.totals.items, &metrics[i], error);
        for (size_t earlier = 0; done && earlier < i; earlier++) {
            if (metrics[earlier] == metrics[i])
                done = fail(error, "the metric '%s' is given twice", name);
        }
    }
    struct cost_request request = {metrics, count, activity_contexts, activity.name};
    done = done && metric_costs_init(&costs, &run, &request, error);
    free(metrics);
    return done;
}

static bool report(const struct query *query, struct timeline_request timeline,
                   struct error *error) {
    if (!choose_activity(error))
        return false;
    timeline.contexts = activity_contexts;
    if (given.timeline)
        return report_timeline(&printer, &run, timeline, given.rows == UINT_MAX, error);
    if (!(given.blame ? add_up_blame(error) : add_up_costs(error)))
        return false;
    if (given.efficiency) {
        report_efficiency(&printer, &costs);
        return true;
    }
    if (given.assembly)
        return report_assembly(&printer, &costs, given.assembly, &overlay_options.resolver,
                               query->most, error);
    if (given.source)
        return report_source(&printer, &costs, given.source, query->most, error);
    if (wants_overview())
        return report_overview(&printer, &costs, given.rows == UINT_MAX ? NULL : &given.rows,
                               running_jobs(), error);
    return report_query(&printer, &costs, query, error);
}

int main(int argc, char **argv) {
    struct operands paths = options_parse(&command, argc, argv);
    if (given.rows_by)
        parse_by(given.rows_by);
    check_usage();
    struct query query = make_query();
    struct timeline_request timeline =
        given.timeline ? make_timeline_request() : (struct timeline_request){0};
    struct error error;
    struct loader loader;
    struct run_request request = {loader_start(&loader, paths), needs_of(&query),
                                  .keeps_traces = given.timeline || given.blame,
                                  .preparation = given.preparation};
    bool done = run_read(&run, &request, &error);
    loader_finish(&loader);
    if (!done || !printer_open(&printer, &given.print, &error) ||
        !report(&query, timeline, &error) || !printer_close(&printer, &error))
        die(&error);
    return EXIT_SUCCESS;
}
