/* hpc-export: writes an overlaid stream in the format of another tool, or as a web page. */
#include "driver/loader.h"
#include "export/export.h"
#include "format/hpcrun/write.h"

#include <unistd.h>

/* In the order of --format. Each but the page has one of the two functions. */
static const struct format {
    run_exporter *write_run;
    struct run_request request;
    stream_exporter *write_stream;
    bool is_binary;
    bool is_page; /* for people, so the run is prepared; the others hold what was measured */
} formats[] = {
    {export_folded, {.needs = RUN_NEEDS_PROFILES}, .is_binary = false},
    {export_pprof, {.needs = RUN_NEEDS_PROFILES}, .is_binary = true},
    {export_perfetto,
     {.needs = RUN_NEEDS_PROFILES, .keeps_traces = true, .refuses = STAGE_TRACE_REWRITE},
     .is_binary = false},
    {.request = {.needs = RUN_WANTS_VALUES, .keeps_traces = true, .is_explored = true},
     .is_page = true},
    {.write_stream = hpcrun_write, .is_binary = true},
};

static struct {
    int format;
    const char *metric, *output;
    struct preparation_options preparation;
    bool has_source, has_vs;
} given = {.format = -1};

static struct loader loader;

static const struct flag flags[] = {
    {'f', "format", "folded|pprof|perfetto|html|hpcrun", FLAG_CHOICE, &given.format,
     "what to write"},
    {'m', "metric", "METRIC", FLAG_TEXT, &given.metric, "the metric (default: the first time)"},
    {0, "with-source", NULL, FLAG_SWITCH, &given.has_source,
     "put the source lines that have cost into the page"},
    VS_FLAG(&given.has_vs),
    PREPARATION_FLAGS(&given.preparation),
    {'o', "output", "FILE", FLAG_TEXT, &given.output, "write to FILE, not to standard output"},
    {0},
};

static const struct command command = {
    .name = "hpc-export",
    .operands = "-f FORMAT [MEASUREMENT|DATABASE|STREAM...] [--vs B...]",
    .summary = "Write a stream for flame graph tools, pprof or Perfetto, or as a web page.",
    .flags = flags,
    .sets = LOADER_FLAG_SETS(&loader),
};

static struct output output;

static bool export_run(const struct format *format, struct operands paths, struct error *error) {
    static struct run run;
    struct run_request request = format->request;
    request.paths = paths;
    request.takes_parts = loader.partial.takes_parts;
    request.preparation = given.preparation;
    request.preparation.as_measured |= !format->is_page;
    struct page_request page = {{&run, .jobs = loader.options.running.job_count,
                                 .binaries = &loader.options.overlay.resolver},
                                given.metric,
                                given.has_source};
    return run_read(&run, &request, error) &&
           (format->is_page ? export_html(&page, &output, error)
                            : format->write_run(&run, given.metric, &output, error));
}

static bool export_stream(const struct format *format, struct operands paths, struct error *error) {
    static struct dataset dataset;
    struct stream_request request = {.paths = paths,
                                     .needs = STAGE_MERGE,
                                     .refuses = STAGE_DROP_PROFILES,
                                     .skips_summaries = true,
                                     .needs_whole = true,
                                     .takes_parts = loader.partial.takes_parts};
    dataset_init(&dataset);
    struct stream_reader *reader = stream_reader_open(&request, &dataset, error);
    if (!reader)
        return false;
    bool done = format->write_stream(reader, &dataset, &output, error);
    stream_reader_close(reader);
    return done;
}

static bool export_input(const struct format *format, struct operands paths, struct error *error) {
    struct operands streams = loader_start(&loader, paths);
    bool done = format->write_stream ? export_stream(format, streams, error)
                                     : export_run(format, streams, error);
    loader_finish(&loader);
    return done;
}

static bool export_comparison(const struct operands sides[SIDES], struct error *error) {
    static struct comparison comparison;
    static struct comparison by_function;
    static struct string_list metrics;
    if (given.metric)
        array_push(&metrics, copy_string(given.metric));
    struct comparison_request request = {.paths = {sides[SIDE_A], sides[SIDE_B]},
                                         .loader = &loader.runs,
                                         .preparation = given.preparation,
                                         .metrics = &metrics,
                                         .by = VIEW_PATHS,
                                         .by_function = &by_function,
                                         .scaling = SCALING_NONE,
                                         .part = SUMMARY_EXCLUSIVE,
                                         .limit = NAN,
                                         .shows_unchanged = true};
    return comparison_make(&comparison, &request, error) &&
           export_html_comparison(&comparison, &by_function, &output, error);
}

static void check_usage(const struct format *format) {
    if (given.metric && (format->write_stream || format->write_run == export_perfetto))
        die_usage("-m does not apply to this format");
    if ((given.has_source || given.has_vs) && !format->is_page)
        die_usage("%s is only for -f html", given.has_vs ? "--vs" : "--with-source");
    if (given.has_source && given.has_vs)
        die_usage("the page of a comparison has no source; leave out --with-source");
}

int main(int argc, char **argv) {
    loader_init(&loader);
    struct error error;
    struct operands sides[SIDES];
    options_parse_sides(&command, argc, argv, sides);
    given.has_vs = sides[SIDE_B].items != NULL;
    if (given.format < 0)
        die_usage("-f is needed: %s", flags[0].argument);
    const struct format *format = &formats[given.format];
    check_usage(format);
    if (!output_open(&output, given.output, &error))
        die(&error);
    if (format->is_binary && isatty(output.descriptor))
        die_usage("binary data is not written to a terminal; use -o FILE");
    bool done = given.has_vs ? export_comparison(sides, &error)
                             : export_input(format, sides[SIDE_A], &error);
    if (!done || !output_commit(&output, &error))
        die(&error);
    return EXIT_SUCCESS;
}
