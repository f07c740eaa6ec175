/* hpc-emitdb: writes meta.db, profile.db and cct.db, the database of today's HPCToolkit. */
#include "format/metadb/columns.h"
#include "format/metadb/database.h"

static struct database_options options = {.statistics = DB_SUM};
static struct string_list statistics;

static const struct flag flags[] = {
    {'d', "directory", "DIR", FLAG_TEXT, &options.directory, "write the database into DIR"},
    {'M', "metric", "LIST", FLAG_LIST, &statistics,
     "add statistics: none, sum (default), normal, extrema, stats"},
    {0, "title", "TITLE", FLAG_TEXT, &options.title, "name the database (default: the program)"},
    {0, "no-source", NULL, FLAG_SWITCH, &options.leaves_out_sources, "copy no source files"},
    JOBS_FLAG(&options.jobs),
    {0},
};

static const struct command command = {
    .name = "hpc-emitdb",
    .operands = "-d DIR [STREAM...]",
    .summary = "Write the meta.db database that hpcviewer reads.",
    .flags = flags,
};

static struct dataset dataset;

int main(int argc, char **argv) {
    struct error error;
    struct stream_request request = {.paths = options_parse(&command, argc, argv),
                                     .needs = STAGE_MERGE | STAGE_OVERLAY,
                                     .refuses = STAGE_DROP_PROFILES,
                                     .skips_summaries = true};
    if (!options.directory || !*options.directory)
        die_usage("name the database with -d DIR");
    for (size_t i = 0; i < statistics.count; i++) {
        if (!db_statistics_parse(statistics.items[i], &options.statistics, &error))
            die_usage("-M: %s", error.message);
    }
    dataset_init(&dataset);
    struct stream_reader *reader = stream_reader_open(&request, &dataset, &error);
    if (!reader)
        die(&error);
    if (dataset.stages & STAGE_TRACE_REWRITE && !(dataset.stages & STAGE_TRACEDB))
        die_with("the traces were written for experiment.xml: use hpc-trace-rewrite -f tracedb");
    if (!database_write(reader, &dataset, &options, &error))
        die(&error);
    stream_reader_close(reader);
    return EXIT_SUCCESS;
}
