/* hpc-emitxml: writes a summarized stream as an experiment.xml database. */
#include "format/experiment/write/experiment.h"
#include "stream/reader.h"
#include "stream/shards.h"

static struct experiment_options options;
static struct partial_options partial;

static const struct flag flags[] = {
    {'d', "directory", "DIR", FLAG_TEXT, &options.directory,
     "write the database here (default: the XML to standard output)"},
    JOBS_FLAG(&options.jobs),
    {0},
};

static const struct command command = {
    .name = "hpc-emitxml",
    .operands = "[STREAM...]",
    .summary = "Write an experiment.xml database, for hpcviewer and Hatchet.",
    .flags = flags,
    .sets = FLAG_SETS(&options.flags, &partial.flags),
};

static struct dataset dataset;

static void check_options(void) {
    if (options.directory && !options.directory[0])
        die_usage("-d takes the name of a directory");
    if (options.writes_metric_db && !options.directory)
        die_usage("--metric-db needs -d DIR");
}

static bool add_profile(struct profile *profile, void *experiment, struct error *error) {
    return experiment_add_profile(experiment, profile, error);
}

static void write_experiment(struct experiment *experiment) {
    struct experiment_writing writing = {.workers = workers_create(options.jobs),
                                         .show_progress = message_progress};
    struct error error;
    bool done = experiment_write(experiment, &writing, &error);
    workers_destroy(writing.workers);
    if (!done)
        die(&error);
    for (size_t i = 0; i < writing.warnings.count; i++)
        message_warning("%s", writing.warnings.items[i]);
    string_list_free(&writing.warnings);
}

int main(int argc, char **argv) {
    experiment_options_init(&options);
    partial_options_init(&partial);
    struct error error;
    struct stream_request request = {.paths = options_parse(&command, argc, argv),
                                     .needs = STAGE_MERGE | STAGE_OVERLAY | STAGE_SUMMARIZE,
                                     .needs_whole = true};
    request.takes_parts = partial.takes_parts;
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
    if (dataset.stages & STAGE_DATABASE && cct_has_samples_in_lines(&dataset.tree, CCT_ROOT))
        message_warning("experiment.xml cannot hold this database's instructions, so their cost "
                        "goes to their lines; meta.db keeps them");
    write_experiment(experiment);
    experiment_free(experiment);
    return EXIT_SUCCESS;
}
