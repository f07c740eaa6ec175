/* hpc-overlay: puts functions, loops, inlined calls and lines around each instruction. */
#include "overlay/overlay.h"
#include "stream/reader.h"
#include "stream/writer.h"

#include <ctype.h>

static struct resolver_options options;
static struct stream_output output;
static int runtime = RUNTIME_NONE;
static const char *dwarf_limit = "100M";

static const struct flag flags[] = {
    {'S', "structure", "FILE", FLAG_LIST, &options.modules.structure_files,
     "use this structure file"},
    {'I', "include", "DIR", FLAG_LIST, &options.modules.directories,
     "look for sources and binaries in DIR, or below DIR/+"},
    {'R', "replace-path", "OLD=NEW", FLAG_LIST, &options.modules.replacements,
     "replace this prefix of module and source paths"},
    {'G', "groups", "FILE", FLAG_LIST, &options.group_files,
     "put modules, files and procedures into the groups of this file"},
    {0, "agent", "pthread|cilk", FLAG_CHOICE, &runtime,
     "split time into work and the overhead of this runtime"},
    {0, "foreign", NULL, FLAG_SWITCH, &options.modules.is_foreign,
     "look for no file outside the measurement directories"},
    {0, "ignore-structs", NULL, FLAG_SWITCH, &options.modules.ignores_structs,
     "do not use the measurement's structs directory"},
    {0, "dwarf-max-size", "SIZE", FLAG_TEXT, &dwarf_limit,
     "read no DWARF from a larger binary: N[KMGT] or unlimited (default: 100M)"},
    STREAM_OUTPUT_FLAGS(&output),
    JOBS_FLAG(&options.modules.jobs),
    {0},
};

static const struct command command = {
    .name = "hpc-overlay",
    .operands = "[STREAM...]",
    .summary = "Overlay the source structure of the program on a merged stream.",
    .flags = flags,
};

static struct overlay overlay;

static bool pass_profile(struct profile *profile, void *writer, struct error *error) {
    return overlay_profile(&overlay, profile, error) &&
           stream_writer_profile(writer, profile, error);
}

/* A bare number counts in K, as in hpcprof. */
static uint64_t parse_size(const char *text) {
    static const char units[] = "KMGT";
    if (strcmp(text, "unlimited") == 0)
        return UINT64_MAX;
    char *suffix;
    double number = strtod(text, &suffix);
    const char *unit = *suffix ? strchr(units, toupper((unsigned char)*suffix)) : units;
    if (!isdigit((unsigned char)*text) || !unit || strlen(suffix) > 1)
        die_usage("--dwarf-max-size takes N[KMGT] or unlimited, not '%s'", text);
    double size = number * (double)(UINT64_C(1) << 10 * (unit - units + 1));
    return size >= (double)UINT64_MAX ? UINT64_MAX : (uint64_t)size;
}

static void check_usage(void) {
    options.modules.dwarf_limit = parse_size(dwarf_limit);
    struct path_rules rules = {0};
    struct error error;
    for (size_t i = 0; i < options.modules.replacements.count; i++) {
        if (!path_rules_add_replacement(&rules, options.modules.replacements.items[i], &error))
            die_usage("%s", error.message);
    }
    path_rules_free(&rules);
}

/* A database has its structure already. */
static void pass_database(struct stream_reader *reader, const struct dataset *dataset) {
    const struct module_options *modules = &options.modules;
    if (modules->structure_files.count || modules->directories.count ||
        modules->replacements.count || options.group_files.count || runtime != RUNTIME_NONE)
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
    if (!stream_reader_visit(reader, pass_profile, writer, &error) ||
        !overlay_finish(&overlay, &error) || !stream_writer_close(writer, &error))
        die(&error);
}

int main(int argc, char **argv) {
    static struct dataset dataset;
    struct error error;
    struct stream_request request = {.paths = options_parse(&command, argc, argv),
                                     .needs = STAGE_MERGE,
                                     .refuses = STAGE_OVERLAY | STAGE_DROP_PROFILES,
                                     .takes_databases = true};
    check_usage();
    dataset_init(&dataset);
    if (!overlay_init(&overlay, &dataset, &options, (enum runtime)runtime, &error))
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
