/* hpc-emitxml: writes a summarized stream as an experiment.xml database. */
#include "base/text.h"
#include "format/experiment/experiment.h"
#include "stream/reader.h"

static struct experiment_options options;
static struct string_list column_words;

static const struct flag flags[] = {
    {'d', "directory", "DIR", FLAG_TEXT, &options.directory,
     "write the database here (default: the XML to standard output)"},
    {'M', "metric", "COLUMNS", FLAG_LIST, &column_words,
     "sum (default), stats, percent-cfvar or thread; repeatable"},
    {0, "metric-db", NULL, FLAG_SWITCH, &options.writes_metric_db,
     "write each profile's costs to a *.metric-db file"},
    {0, "prune", "PERCENT", FLAG_NUMBER, &options.prune_percent,
     "leave out what costs less than this share (default: keep all)"},
    {0, "title", "TITLE", FLAG_TEXT, &options.title, "name the database (default: the program)"},
    {0, "no-source", NULL, FLAG_SWITCH, &options.skips_sources, "copy no source files"},
    JOBS_FLAG(&options.jobs),
    {0},
};

static const struct command command = {
    .name = "hpc-emitxml",
    .operands = "[STREAM...]",
    .summary = "Write an experiment.xml database, for hpcviewer and Hatchet.",
    .flags = flags,
};

static struct dataset dataset;

static void check_options(void) {
    static const char *const words[] = {"sum", "stats", "percent-cfvar", "thread"};
    static const unsigned columns[] = {XML_SUM, XML_SUM | XML_STATISTICS,
                                       XML_SUM | XML_PERCENT_CFVAR, XML_THREADS};
    for (size_t i = 0; i < column_words.count; i++) {
        int found = text_find(words, LENGTH(words), column_words.items[i]);
        if (found < 0)
            die_usage("-M takes sum, stats, percent-cfvar or thread, not '%s'",
                      column_words.items[i]);
        options.columns |= columns[found];
    }
    if (!options.columns)
        options.columns = XML_SUM;
    if (options.prune_percent > 100)
        die_usage("--prune takes a percentage from 0 to 100");
    if (options.directory && !options.directory[0])
        die_usage("-d takes the name of a directory");
    if (options.writes_metric_db && !options.directory)
        die_usage("--metric-db needs -d DIR");
}

static bool add_profile(struct profile *profile, void *experiment, struct error *error) {
    return experiment_add_profile(experiment, profile, error);
}

int main(int argc, char **argv) {
    struct error error;
    struct stream_request request = {.paths = options_parse(&command, argc, argv),
                                     .needs = STAGE_MERGE | STAGE_OVERLAY | STAGE_SUMMARIZE};
    check_options();
    if (experiment_needs_profiles(&options))
        request.refuses = STAGE_DROP_PROFILES;
    dataset_init(&dataset);
    struct stream_reader *reader = stream_reader_open(&request, &dataset, &error);
    if (!reader)
        die(&error);
    if (dataset.stages & STAGE_TRACEDB)
        die_with("the stream's traces went to trace.db; experiment.xml needs "
                 "hpc-trace-rewrite -f hpctrace");
    struct experiment *experiment = experiment_open(&options, &dataset, &error);
    if (!experiment || !stream_reader_visit(reader, add_profile, experiment, &error))
        die(&error);
    stream_reader_close(reader);
    if (!experiment_write(experiment, &error))
        die(&error);
    experiment_free(experiment);
    return EXIT_SUCCESS;
}
