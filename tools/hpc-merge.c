/* hpc-merge: one tree from any number of profiles and streams. The reader does the merging. */
#include "stream/reader.h"
#include "stream/writer.h"

static struct stream_output output;

static const struct flag flags[] = {STREAM_OUTPUT_FLAGS(&output), {0}};

static const struct command command = {
    .name = "hpc-merge",
    .operands = "[STREAM...]",
    .summary = "Merge the profiles of streams into one calling context tree.",
    .flags = flags,
};

int main(int argc, char **argv) {
    static struct dataset dataset;
    struct error error;
    struct stream_request request = {.paths = options_parse(&command, argc, argv),
                                     .warns_if_empty = true};
    dataset_init(&dataset);
    struct stream_reader *reader = stream_reader_open(&request, &dataset, &error);
    if (!reader)
        die(&error);
    struct stream_writer *writer =
        stream_writer_open(&output, &dataset, &dataset.tree, dataset.stages, &error);
    if (!writer || !stream_reader_visit(reader, stream_writer_visitor, writer, &error) ||
        !stream_writer_close(writer, &error))
        die(&error);
    message_note("merged into %zu contexts", cct_size(&dataset.tree) - 1);
    stream_reader_close(reader);
    return EXIT_SUCCESS;
}
