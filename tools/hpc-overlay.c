/* hpc-overlay: puts functions, loops, inlined calls and lines around each instruction. */
#include "overlay/agent_mpi.h"
#include "overlay/overlay.h"
#include "overlay/overlay_options.h"
#include "stream/reader.h"
#include "stream/shards.h"
#include "stream/writer.h"

static struct stream_output output;

static struct overlay_options options;

static const struct flag flags[] = {
    STREAM_OUTPUT_FLAGS(&output),
    JOBS_FLAG(&options.resolver.modules.jobs),
    {0},
};

static const struct command command = {
    .name = "hpc-overlay",
    .operands = "[STREAM...]",
    .summary = "Overlay the source structure of the program on a stream.",
    .flags = flags,
    .sets = FLAG_SETS(&options.flags),
};

static struct overlay overlay;
static struct mpi_agent mpi_agent;

static bool uses_mpi_agent(void) {
    return options.runtime == RUNTIME_MPI;
}

static void finish_output(struct stream_writer *writer, const struct dataset *dataset) {
    struct error error;
    if (uses_mpi_agent() && !shards_check_whole(dataset, false, &error))
        die_with("--agent mpi compares all ranks, so it must follow the merge of the shards");
    if ((uses_mpi_agent() &&
         !mpi_agent_finish(&mpi_agent, stream_writer_visitor, writer, &error)) ||
        !stream_writer_close(writer, &error))
        die(&error);
}

/* A database has its structure already, and so may the input of --agent mpi. */
static void pass_overlaid(struct stream_reader *reader, struct dataset *dataset) {
    const struct module_options *modules = &options.resolver.modules;
    if (modules->structure_files.count || modules->directories.count ||
        modules->replacements.count || options.resolver.group_files.count ||
        overlay.agent.runtime != RUNTIME_NONE)
        message_warning("-S, -I, -R, -G and --agent act on measurements, and not on a database");
    struct error error;
    unsigned stages = dataset->stages & ~(uses_mpi_agent() ? (unsigned)STAGE_SUMMARIZE : 0);
    struct stream_writer *writer =
        stream_writer_open(&output, dataset, &dataset->tree, stages, &error);
    mpi_agent = (struct mpi_agent){&dataset->tree, .metrics = &dataset->metrics};
    if (!writer ||
        !(uses_mpi_agent() ? stream_reader_visit(reader, mpi_agent_hold, &mpi_agent, &error)
                           : stream_reader_visit(reader, stream_writer_visitor, writer, &error)))
        die(&error);
    finish_output(writer, dataset);
}

static void overlay_stream(struct stream_reader *reader, struct dataset *dataset) {
    struct error error;
    struct stream_writer *writer = stream_writer_open(
        &output, dataset, &overlay.grafting.tree, STAGE_READ | STAGE_MERGE | STAGE_OVERLAY, &error);
    if (!writer)
        die(&error);
    stream_writer_use_metrics(writer, overlay_metrics(&overlay));
    mpi_agent = (struct mpi_agent){&overlay.grafting.tree, .metrics = &dataset->metrics};
    if (!stream_reader_visit(reader, overlay_hold_profile, &overlay, &error) ||
        !(uses_mpi_agent() ? overlay_finish(&overlay, mpi_agent_hold, &mpi_agent, &error)
                           : overlay_finish(&overlay, stream_writer_visitor, writer, &error)))
        die(&error);
    finish_output(writer, dataset);
}

int main(int argc, char **argv) {
    static struct dataset dataset;
    overlay_options_init(&options);
    struct error error;
    struct stream_request request = {.paths = options_parse(&command, argc, argv),
                                     .refuses = STAGE_OVERLAY | STAGE_DROP_PROFILES,
                                     .takes_databases = true,
                                     .warns_if_merged_empty = true};
    if (uses_mpi_agent()) {
        request.refuses = STAGE_DROP_PROFILES;
        request.skips_summaries = true;
    }
    dataset_init(&dataset);
    if (!overlay_init(&overlay, &dataset, &options.resolver,
                      uses_mpi_agent() ? RUNTIME_NONE : (enum runtime)options.runtime, &error))
        die(&error);
    struct stream_reader *reader = stream_reader_open(&request, &dataset, &error);
    if (!reader)
        die(&error);
    if (dataset.stages & STAGE_OVERLAY)
        pass_overlaid(reader, &dataset);
    else
        overlay_stream(reader, &dataset);
    stream_reader_close(reader);
    overlay_free(&overlay);
    return EXIT_SUCCESS;
}
