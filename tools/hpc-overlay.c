/* hpc-overlay: puts functions, loops, inlined calls and lines around each instruction. */
#include "overlay/options.h"
#include "overlay/overlay.h"
#include "stream/reader.h"
#include "stream/writer.h"

static struct stream_output output;

static const struct flag flags[] = {
    STREAM_OUTPUT_FLAGS(&output),
    JOBS_FLAG(&overlay_options.resolver.modules.jobs),
    {0},
};

static const struct command command = {
    .name = "hpc-overlay",
    .operands = "[STREAM...]",
    .summary = "Overlay the source structure of the program on a merged stream.",
    .flags = flags,
    .sets = FLAG_SETS(&overlay_flags),
};

static struct overlay overlay;

/* A database has its structure already. */
static void pass_database(struct stream_reader *reader, const struct dataset *dataset) {
    const struct module_options *modules = &overlay_options.resolver.modules;
    if (modules->structure_files.count || modules->directories.count ||
        modules->replacements.count || overlay_options.resolver.group_files.count ||
        overlay_options.runtime != RUNTIME_NONE)
        message_warning("-S, -I, -R, -G and --agent act on measurements, and not on a database");
    struct error error;
    struct stream_writer *writer =
        stream_writer_open(&output, dataset, &dataset->tree, dataset->stages, &error);
    if (!writer || !stream_reader_visit(reader, stream_writer_visitor, writer, &error) ||
        !stream_writer_close(writer, &error))
        die(&error);
}

static void overlay_stream(struct stream_reader *reader, const struct dataset *dataset) {
    struct error error;
    struct stream_writer *writer = stream_writer_open(
        &output, dataset, &overlay.grafting.tree, STAGE_READ | STAGE_MERGE | STAGE_OVERLAY, &error);
    if (!writer)
        die(&error);
    stream_writer_use_metrics(writer, overlay_metrics(&overlay));
    if (!stream_reader_visit(reader, overlay_hold_profile, &overlay, &error) ||
        !overlay_finish(&overlay, stream_writer_visitor, writer, &error) ||
        !stream_writer_close(writer, &error))
        die(&error);
}

int main(int argc, char **argv) {
    static struct dataset dataset;
    struct error error;
    struct stream_request request = {.paths = options_parse(&command, argc, argv),
                                     .needs = STAGE_MERGE,
                                     .refuses = STAGE_OVERLAY | STAGE_DROP_PROFILES,
                                     .takes_databases = true};
    dataset_init(&dataset);
    if (!overlay_init(&overlay, &dataset, &overlay_options.resolver,
                      (enum runtime)overlay_options.runtime, &error))
        die(&error);
    struct stream_reader *reader = stream_reader_open(&request, &dataset, &error);
    if (!reader)
        die(&error);
    if (dataset.stages & STAGE_DATABASE)
        pass_database(reader, &dataset);
    else
        overlay_stream(reader, &dataset);
    stream_reader_close(reader);
    overlay_free(&overlay);
    return EXIT_SUCCESS;
}
