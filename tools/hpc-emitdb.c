/* hpc-emitdb: writes meta.db and the files beside it, the database of today's HPCToolkit. */
#include "emit/metadb.h"
#include "stream/shards.h"

static const struct flag flags[] = {
    {'d', "directory", "DIR", FLAG_TEXT, &emitdb_options.directory, "write the database into DIR"},
    {0, "traces", NULL, FLAG_SWITCH, &emitdb_options.writes_traces,
     "write trace.db too, in place of hpc-trace-rewrite"},
    JOBS_FLAG(&emitdb_options.jobs),
    {0},
};

static const struct command command = {
    .name = "hpc-emitdb",
    .operands = "-d DIR [STREAM...]",
    .summary = "Write the meta.db database that hpcviewer reads.",
    .flags = flags,
    .sets = FLAG_SETS(&emitdb_flags, &partial_flags),
};

static struct dataset dataset;

int main(int argc, char **argv) {
    struct error error;
    struct stream_request request = {.paths = options_parse(&command, argc, argv),
                                     .needs = STAGE_MERGE | STAGE_OVERLAY,
                                     .refuses = STAGE_DROP_PROFILES,
                                     .skips_summaries = true,
                                     .needs_whole = true};
    if (!emitdb_options.directory || !*emitdb_options.directory)
        die_usage("name the database with -d DIR");
    if (emitdb_options.writes_traces)
        request.refuses |= STAGE_TRACE_REWRITE;
    dataset_init(&dataset);
    struct stream_reader *reader = stream_reader_open(&request, &dataset, &error);
    if (!reader)
        die(&error);
    if (dataset.stages & STAGE_TRACE_REWRITE && !(dataset.stages & STAGE_TRACEDB))
        die_with("the traces were written for experiment.xml: use hpc-trace-rewrite -f tracedb");
    if (!metadb_emit(reader, &dataset, &emitdb_options, &error))
        die(&error);
    stream_reader_close(reader);
    return EXIT_SUCCESS;
}
