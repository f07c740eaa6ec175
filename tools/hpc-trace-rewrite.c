/* hpc-trace-rewrite: writes a database's traces with the ids of the merged tree, and passes the
 * stream on to the emitter. */
#include "database/trace_rewriter.h"
#include "stream/shards.h"
#include "stream/writer.h"

static struct {
    struct stream_output output;
    const char *directory;
    int format;
    unsigned jobs;
} given;

static struct partial_options partial;

static const struct flag flags[] = {
    {'d', "directory", "DIR", FLAG_TEXT, &given.directory, "write the traces into DIR"},
    {'f', "format", "hpctrace|tracedb", FLAG_CHOICE, &given.format,
     "for hpc-emitxml (default) or for hpc-emitdb"},
    JOBS_FLAG(&given.jobs),
    STREAM_OUTPUT_FLAGS(&given.output),
    {0},
};

static const struct command command = {
    .name = "hpc-trace-rewrite",
    .operands = "-d DIR [STREAM...]",
    .summary = "Write sorted traces with the merged tree's ids, and pass the stream on.",
    .flags = flags,
    .sets = FLAG_SETS(&partial.flags),
};

static struct dataset dataset;

int main(int argc, char **argv) {
    partial_options_init(&partial);
    struct error error;
    struct stream_request request = {.paths = options_parse(&command, argc, argv),
                                     .needs = STAGE_MERGE | STAGE_OVERLAY,
                                     .refuses = STAGE_DROP_PROFILES | STAGE_TRACE_REWRITE};
    request.needs_whole = !partial.takes_parts; /* if not, the emitter warns */
    if (!given.directory || !given.directory[0])
        die_usage("-d DIR is needed: the database's directory");
    dataset_init(&dataset);
    struct stream_reader *reader = stream_reader_open(&request, &dataset, &error);
    if (!reader)
        die(&error);
    unsigned stages = dataset.stages | STAGE_TRACE_REWRITE |
                      (given.format == TRACE_FORMAT_TRACEDB ? STAGE_TRACEDB : 0);
    struct stream_writer *writer =
        stream_writer_open(&given.output, &dataset, &dataset.tree, stages, &error);
    if (!writer)
        die(&error);
    struct rewrite_request rewrite = {
        .directory = given.directory,
        .format = (enum trace_format)given.format,
        .workers = workers_create(given.jobs),
        .tree = &dataset.tree,
        .pass_on = stream_writer_visitor,
        .argument = writer,
    };
    bool done = traces_rewrite(reader, &rewrite, &error);
    workers_destroy(rewrite.workers);
    if (!done || !stream_writer_close(writer, &error))
        die(&error);
    stream_reader_close(reader);
    return EXIT_SUCCESS;
}
