/* hpc-filter: keeps some profiles, metrics, call paths or time of a stream. */
#include "driver/loader.h"
#include "filter/openmp_join.h"
#include "filter/reshape.h"
#include "filter/selection.h"
#include "filter/window.h"
#include "stream/writer.h"

static struct {
    struct string_list ranks, threads, patterns[RULES];
    const char *time, *rules;
    bool folds_recursion, joins_workers, own_code;
    struct stream_output output;
} given;

static struct profile_selection profiles;
static struct metric_selection metrics;

static struct loader loader;

static const struct flag flags[] = {
    {0, "rank", "LIST", FLAG_LIST, &given.ranks, "keep these ranks, such as 0,4-7"},
    {0, "thread", "LIST", FLAG_LIST, &given.threads, "keep these threads"},
    {0, "exe", "NAME", FLAG_LIST, &profiles.programs, "keep this program's profiles"},
    {'m', "metric", "NAME", FLAG_LIST, &metrics.names, "keep this metric"},
    {0, "skip-idle", NULL, FLAG_SWITCH, &profiles.skips_idle,
     "drop helper threads, which only wait for events"},
    {0, "join-openmp", NULL, FLAG_SWITCH, &given.joins_workers,
     "put OpenMP workers below the code that started them"},
    {0, "focus", "REGEX", FLAG_LIST, &given.patterns[RULE_FOCUS],
     "keep only call paths through a function, module:REGEX or activity:NAME"},
    {0, "drop", "REGEX", FLAG_LIST, &given.patterns[RULE_DROP], "drop such call paths"},
    {0, "elide", "REGEX", FLAG_LIST, &given.patterns[RULE_ELIDE],
     "give the cost of such functions to their callers"},
    {0, "own-code", NULL, FLAG_SWITCH, &given.own_code,
     "charge libraries to the own code that calls them"},
    {0, "rules", "FILE", FLAG_TEXT, &given.rules, "add these rules for activities and own code"},
    {0, "fold-recursion", NULL, FLAG_SWITCH, &given.folds_recursion,
     "fold recursive calls into the outermost one"},
    {0, "time", "FROM:TO", FLAG_TEXT, &given.time, "take values from these seconds of the traces"},
    STREAM_OUTPUT_FLAGS(&given.output),
    {0},
};

static const struct command command = {
    .name = "hpc-filter",
    .operands = "[MEASUREMENT|DATABASE|STREAM...]",
    .summary = "Keep part of a stream: some profiles, metrics, call paths or time.",
    .flags = flags,
    .sets = FLAG_SETS(LOAD_FLAG_SETS(&loader.options)),
};

static struct dataset input;
static struct metrics kept_metrics;
static struct activities activities;
static struct own_code own;
static struct reshape reshape;
static struct openmp_join join;
static struct held_profiles held;
static struct time_window window;
static struct stream_writer *writer;
static size_t kept_profiles;

static void parse_selections(void) {
    struct error error;
    if (given.rules && !activity_rules_read(&activities.rules, given.rules, &error))
        die(&error);
    bool done = !given.time || time_window_init(&window, given.time, &error);
    for (size_t i = 0; done && i < given.ranks.count; i++)
        done = number_set_add(&profiles.ranks, given.ranks.items[i], &error);
    for (size_t i = 0; done && i < given.threads.count; i++)
        done = number_set_add(&profiles.threads, given.threads.items[i], &error);
    for (enum reshape_rule rule = 0; rule < RULES; rule++) {
        for (size_t i = 0; done && i < given.patterns[rule].count; i++)
            done = reshape_add_pattern(&reshape, rule, given.patterns[rule].items[i], &error);
    }
    if (!done)
        die_usage("%s", error.message);
    if (given.time && metrics.names.count)
        die_usage("--time replaces all metrics, so --metric cannot go with it");
    reshape.folds_recursion = given.folds_recursion;
    reshape.own = given.own_code ? &own : NULL;
}

static bool follow_metrics(struct error *error) {
    return given.time || metric_selection_follow(&metrics, &input.metrics, &kept_metrics, error);
}

static bool write_profile(struct profile *profile, void *unused, struct error *error) {
    (void)unused;
    kept_profiles++;
    reshape_profile(&reshape, &kept_metrics, profile);
    return stream_writer_profile(writer, profile, error);
}

static bool take_profile(struct profile *profile, void *unused, struct error *error) {
    if (profiles.skips_idle)
        activities_follow(&activities, &input.tree);
    bool is_selected =
        profile_is_selected(&profiles, &input.tree, &activities, &input.metrics, profile);
    if (!profile_selection_check(&profiles, profile, error) || !follow_metrics(error))
        return false;
    if (profiles.skips_idle && profile->is_sum)
        sum_remove_helpers(profile, &activities);
    if (given.time)
        return time_window_hold(&window, profile, is_selected, error);
    if (!is_selected)
        return true;
    metric_selection_apply(&metrics, profile);
    return write_profile(profile, unused, error);
}

/* A worker can come before the thread that started it, and only the whole tree tells own code. So
 * all wait for the end. */
static bool hold_profile(struct profile *profile, void *unused, struct error *error) {
    (void)unused;
    activities_follow(&activities, &input.tree);
    if (given.joins_workers)
        openmp_join_observe(&join, &input.tree, &activities, &input.metrics, profile);
    return held_profiles_add(&held, profile, cct_size(&input.tree), error);
}

static bool take_held_profiles(struct error *error) {
    struct profile profile = {0};
    bool done = true;
    for (size_t i = 0; done && i < held.list.count; i++) {
        done = held_profiles_take(&held, i, &profile, error);
        if (done && given.joins_workers)
            openmp_join_apply(&join, &input.tree, &input.metrics,
                              openmp_join_process(&join, &profile), &profile);
        done = done && take_profile(&profile, NULL, error);
    }
    profile_free(&profile);
    return done;
}

static void warn_of_surprises(void) {
    if (kept_profiles == 0)
        message_warning("no profile is left");
    if (window.untraced)
        message_warning("left out %zu profiles that have no trace", window.untraced);
    for (size_t i = 0; kept_profiles && i < reshape.patterns.count; i++) {
        if (!reshape.patterns.items[i].has_matched)
            message_warning("no function matches '%s'", reshape.patterns.items[i].text);
    }
}

static bool filter(struct operands paths, struct error *error) {
    bool needs_whole = given.joins_workers || given.own_code;
    struct stream_request request = {.paths = paths,
                                     .refuses = STAGE_TRACE_REWRITE | STAGE_DROP_PROFILES,
                                     .skips_summaries = true,
                                     .needs_whole = needs_whole};
    if (profiles.skips_idle || needs_whole || reshape.folds_recursion || reshape.patterns.count)
        request.needs = STAGE_MERGE | STAGE_OVERLAY;
    struct stream_reader *reader = stream_reader_open(&request, &input, error);
    if (!reader)
        return false;
    writer = stream_writer_open(&given.output, &input, &reshape.tree,
                                input.stages & ~(unsigned)STAGE_SUMMARIZE, error);
    if (writer)
        stream_writer_use_metrics(writer, &kept_metrics);
    bool done = writer &&
                stream_reader_visit(reader, needs_whole ? hold_profile : take_profile, NULL, error);
    stream_reader_close(reader);
    return done && take_held_profiles(error) && follow_metrics(error) &&
           metric_selection_check(&metrics, &input.metrics, error);
}

int main(int argc, char **argv) {
    loader_init(&loader);
    struct error error;
    struct operands paths = options_parse(&command, argc, argv);
    dataset_init(&input);
    reshape_init(&reshape, &input.tree, &activities);
    parse_selections();
    bool done = filter(loader_start(&loader, paths), &error);
    loader_finish(&loader);
    if (!done)
        die(&error);
    if (given.time &&
        !time_window_release(&window, &input.tree, &kept_metrics, write_profile, NULL, &error))
        die(&error);
    if (!stream_writer_close(writer, &error))
        die(&error);
    warn_of_surprises();
    return EXIT_SUCCESS;
}
