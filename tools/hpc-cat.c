/* hpc-cat: copies streams from one encoding to another, or checks them. */
#include "base/output.h"
#include "base/text.h"
#include "cct/made_up_names.h"
#include "stream/reader.h"
#include "stream/writer.h"
#include "structure/dwarf/split_files.h"

#include <inttypes.h>

static struct stream_output output;
static bool only_checks, lists_files;
static struct dataset dataset;

static const struct flag flags[] = {
    {0, "check", NULL, FLAG_SWITCH, &only_checks, "validate, and print counts and totals"},
    {0, "files", NULL, FLAG_SWITCH, &lists_files, "print the binaries and sources that are named"},
    STREAM_OUTPUT_FLAGS(&output),
    {0},
};

static const struct command command = {
    .name = "hpc-cat",
    .operands = "[STREAM...]",
    .summary = "Copy streams, converting between binary, NDJSON and zstd.",
    .flags = flags,
};

static bool copy(struct stream_reader *reader, struct error *error) {
    struct stream_writer *writer =
        stream_writer_open(&output, &dataset, &dataset.tree, dataset.stages, error);
    for (bool found = true; found;) {
        if (!writer || !stream_reader_visit(reader, stream_writer_visitor, writer, error) ||
            !stream_writer_end(writer, error) || !stream_reader_restart(reader, &found, error))
            die(error);
        if (found)
            stream_writer_restart(writer, dataset.stages);
    }
    return stream_writer_close(writer, error);
}

struct counts {
    size_t contexts, values;
    size_t clearings, counted; /* of the tree, which an unmerged stream starts again and again */
};

static bool count(struct profile *profile, void *argument, struct error *error) {
    (void)error;
    struct counts *counts = argument;
    if (counts->clearings != dataset.tree.clearings)
        counts->counted = 0;
    counts->clearings = dataset.tree.clearings;
    counts->contexts += cct_size(&dataset.tree) - 1 - counts->counted;
    counts->counted = cct_size(&dataset.tree) - 1;
    counts->values += profile ? profile->values.count : 0;
    return true;
}

static void describe(struct buffer *text, const struct stream_reader *reader,
                     const struct counts *counts) {
    buffer_add_text(text, text->count ? "\nstages\t" : "stages\t");
    for (unsigned stage = 0; stage < STAGE_FILTERS; stage++) {
        if (dataset.stages & 1U << stage)
            buffer_printf(text, "%s%s", stage ? " " : "", stage_names[stage]);
    }
    buffer_printf(text, "\nprofiles\t%" PRIu64 "\ncontexts\t%zu\nvalues\t%zu\nsummaries\t%zu\n",
                  stream_reader_profiles(reader), counts->contexts, counts->values,
                  dataset.summaries.table.rows.count);
    for (uint32_t id = 0; id < metrics_count(&dataset.metrics); id++) {
        const struct metric *metric = metrics_get(&dataset.metrics, id);
        if (!metric_is_cost(metric))
            continue;
        double total = dataset.stages & STAGE_DROP_PROFILES
                           ? summaries_get(&dataset.summaries, CCT_ROOT, id, SUMMARY_INCLUSIVE)->sum
                           : stream_reader_total(reader, id);
        buffer_add_text(text, "total\t");
        buffer_add_printable(text, metric->name);
        buffer_printf(text, "\t%.15g\n", total);
    }
}

static bool check(struct stream_reader *reader, struct error *error) {
    static struct buffer text;
    for (bool found = true; found;) {
        struct counts counts = {0};
        if (!stream_reader_visit(reader, count, &counts, error))
            return false;
        count(NULL, &counts, error);
        describe(&text, reader, &counts);
        if (!stream_reader_restart(reader, &found, error))
            return false;
    }
    return output_whole_file(output.path, buffer_bytes(&text), error);
}

static void add_file_name(struct buffer *text, uint32_t id, bool is_binary, bool *is_listed) {
    const char *name = names_get(&dataset.scopes.names, id);
    if (!is_listed[id] && *name && !file_name_is_made_up(name)) {
        struct string_list paths = {0};
        array_push(&paths, text_restore(name));
        if (is_binary)
            split_files_list(paths.items[0], &paths);
        for (size_t i = 0; i < paths.count; i++) {
            buffer_add_printable(text, paths.items[i]);
            buffer_add_text(text, "\n");
        }
        string_list_free(&paths);
    }
    is_listed[id] = true;
}

static bool list_files(struct stream_reader *reader, struct error *error) {
    static struct buffer text;
    if (!stream_reader_visit(reader, NULL, NULL, error))
        return false;
    bool *is_listed = allocate(names_count(&dataset.scopes.names), sizeof *is_listed);
    for (uint32_t id = 0; id < dataset.scopes.list.count; id++) {
        add_file_name(&text, scopes_get(&dataset.scopes, id)->module, true, is_listed);
        add_file_name(&text, scopes_get(&dataset.scopes, id)->file, false, is_listed);
    }
    free(is_listed);
    return output_whole_file(output.path, buffer_bytes(&text), error);
}

int main(int argc, char **argv) {
    struct error error;
    struct stream_request request = {.paths = options_parse(&command, argc, argv)};
    if (only_checks && lists_files)
        die_usage("choose one of --check and --files");
    request.keeps_apart = !lists_files;
    bool (*act)(struct stream_reader *, struct error *) = only_checks ? check : copy;
    if (lists_files)
        act = list_files;
    dataset_init(&dataset);
    struct stream_reader *reader = stream_reader_open(&request, &dataset, &error);
    if (!reader || !act(reader, &error))
        die(&error);
    stream_reader_close(reader);
    return EXIT_SUCCESS;
}
