/* The first step of a task. */
#include "base/file.h"
#include "database/metadb_plan.h"
#include "database/metadb_task.h"
#include "database/metadb_writer.h"
#include "stream/writer.h"

struct outlining {
    struct metadb_writer writer;
    struct stream_writer *outline;
    struct outlined_part part;
    size_t line_size; /* of the profile at hand */
};

static bool note_line(struct bytes line, void *argument, struct error *error) {
    (void)error;
    struct outlining *outlining = argument;
    outlining->line_size = line.size;
    return true;
}

static bool outline_profile(struct profile *profile, void *argument, struct error *error) {
    struct outlining *outlining = argument;
    struct metadb_writer *writer = &outlining->writer;
    db_tree_follow(&writer->db_tree, &writer->dataset->tree);
    db_totals_add(&writer->values.totals, &writer->db_tree, profile);
    profile->metrics.count = profile->samplings.count = 0;
    profile->values.count = profile->spreads.count = profile->trace_links.count = 0;
    replace_string(&profile->strings[PROFILE_PATH], NULL);
    replace_string(&profile->trace.path, NULL);
    profile->trace.length = outlining->line_size;
    outlining->part.trace_size += outlining->line_size;
    outlining->part.profile_count++;
    return stream_writer_profile(outlining->outline, profile, error);
}

static void end_outline(struct outlining *outlining) {
    const struct metadb_writer *writer = &outlining->writer;
    const struct db_totals *values = &writer->values.totals;
    struct part_totals *totals = &writer->dataset->part_totals;
    array_push(&totals->parts, outlining->part);
    totals->column_count = values->column_count;
    totals->misses_directory = !path_is_directory(writer->options->directory);
    for (size_t metric = 0; metric < values->magnitudes.count; metric++) {
        bool is_address = metrics_get(&writer->dataset->metrics, (uint32_t)metric)->is_address;
        array_push(&totals->magnitudes, is_address ? 0 : values->magnitudes.items[metric]);
    }
    array_extend(&totals->value_counts, cct_size(&writer->dataset->tree));
    for (size_t node = 0; node < values->value_counts.count; node++) {
        if (writer->db_tree.ids.items[node] < totals->value_counts.count)
            totals->value_counts.items[writer->db_tree.ids.items[node]] +=
                values->value_counts.items[node];
    }
}

static bool write_outline(struct outlining *outlining, struct stream_reader *reader,
                          const char *output, struct error *error) {
    const struct dataset *dataset = outlining->writer.dataset;
    outlining->outline = stream_writer_open(&(struct stream_output){.path = output}, dataset,
                                            &dataset->tree, dataset->stages, error);
    if (!outlining->outline)
        return false;
    struct rewrite_request visitors = {
        .take_line = note_line, .pass_on = outline_profile, .argument = outlining};
    if (metadb_writer_read(&outlining->writer, reader, visitors, error)) {
        end_outline(outlining);
        return stream_writer_close(outlining->outline, error);
    }
    stream_writer_abandon(outlining->outline);
    return false;
}

bool metadb_task_outline(const struct metadb_options *options, const char *output,
                         struct error *error) {
    struct stream_request request = {.needs = STAGE_MERGE | STAGE_OVERLAY,
                                     .refuses = STAGE_SUMMARIZE};
    struct dataset dataset;
    struct outlining outlining = {0};
    dataset_init(&dataset);
    metadb_writer_init(&outlining.writer, &dataset, options);
    struct stream_reader *reader = stream_reader_open(&request, &dataset, error);
    bool done = reader && write_outline(&outlining, reader, output, error);
    if (reader)
        stream_reader_close(reader);
    metadb_writer_free(&outlining.writer);
    dataset_free(&dataset);
    return done;
}
