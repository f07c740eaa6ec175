/* hpc-export: writes an overlaid stream in the format of another tool, or as a web page. */
#include "format/export/export.h"
#include "format/hpcrun_write.h"

#include <unistd.h>

static bool export_hpcrun(const struct export_request *request, struct error *error) {
    return hpcrun_write(request->reader, request->dataset, request->output, error);
}

/* In the order of --format. */
static const struct format {
    exporter *write;
    bool is_binary, takes_metric, takes_addresses;
    unsigned refuses;
} formats[] = {
    {export_folded, .takes_metric = true},
    {export_pprof, .takes_metric = true, .is_binary = true},
    {export_perfetto, .refuses = STAGE_TRACE_REWRITE},
    {export_html, .takes_metric = true},
    {export_hpcrun, .is_binary = true, .takes_addresses = true},
};

static struct {
    int format;
    const char *metric, *output;
} given = {.format = -1};

static const struct flag flags[] = {
    {'f', "format", "folded|pprof|perfetto|html|hpcrun", FLAG_CHOICE, &given.format,
     "what to write"},
    {'m', "metric", "METRIC", FLAG_TEXT, &given.metric, "the metric (default: the first time)"},
    {'o', "output", "FILE", FLAG_TEXT, &given.output, "write to FILE, not to standard output"},
    {0},
};

static const struct command command = {
    .name = "hpc-export",
    .operands = "-f FORMAT [STREAM...]",
    .summary = "Write a stream for flame graph tools, pprof or Perfetto, or as a web page.",
    .flags = flags,
};

static struct dataset dataset;
static struct output output;

int main(int argc, char **argv) {
    struct error error;
    struct operands paths = options_parse(&command, argc, argv);
    if (given.format < 0)
        die_usage("-f is needed: %s", flags[0].argument);
    const struct format *format = &formats[given.format];
    if (given.metric && !format->takes_metric)
        die_usage("-m does not apply to this format");
    if (!output_open(&output, given.output, &error))
        die(&error);
    if (format->is_binary && isatty(output.descriptor))
        die_usage("binary data is not written to a terminal; use -o FILE");

    struct stream_request input = {.paths = paths,
                                   .needs =
                                       STAGE_MERGE | (format->takes_addresses ? 0 : STAGE_OVERLAY),
                                   .refuses = STAGE_DROP_PROFILES | format->refuses,
                                   .skips_summaries = true};
    dataset_init(&dataset);
    struct stream_reader *reader = stream_reader_open(&input, &dataset, &error);
    if (!reader)
        die(&error);
    struct export_request request = {reader, &dataset, given.metric, &output};
    if (!format->write(&request, &error) || !output_commit(&output, &error))
        die(&error);
    stream_reader_close(reader);
    return EXIT_SUCCESS;
}
