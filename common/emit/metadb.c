#include "emit/metadb.h"

#include "base/file.h"
#include "base/text.h"
#include "emit/metadb_values.h"
#include "format/database_files.h"
#include "format/metadb/container.h"
#include "format/metadb/taxonomy.h"
#include "format/metadb/write_meta.h"

/* One thread writes the files, so more than these would only take memory. */
enum {
    MOST_JOBS = 6
};

/* HPCToolkit's tools expect these two files, where hpcprof puts its specifications. */
static const char formats_note[] =
    "# Formats\n\n"
    "hpc-emitdb of hpc-filters wrote this database, in version 4.0 of HPCToolkit's formats.\n"
    "`doc/FORMATS.md` in HPCToolkit's sources specifies them, and hpc-emitdb(1) says what the\n"
    "values mean.\n";
static const char taxonomy_note[] =
    "# doc/METRICS.yaml in HPCToolkit's sources specifies the format of default.yaml.\n";

/* meta.db is made while the values are. */
struct meta_task {
    struct task task;
    struct metadb_contents contents;
    struct output *output;
    bool is_done;
    struct error error;
};

struct metadb_writer {
    const struct metadb_options *options;
    struct dataset *dataset;
    struct staging staging;
    struct db_tree db_tree;
    struct db_values values;
    struct db_columns columns;
    struct buffer taxonomy;
    struct meta_task meta;
    bool has_trace_records, has_sum;
};

static bool add_profile(struct profile *profile, void *argument, struct error *error) {
    struct metadb_writer *writer = argument;
    writer->has_trace_records |= profile->trace_end != 0;
    writer->has_sum |= profile->is_sum && profile->summed_threads != 1;
    db_tree_follow(&writer->db_tree, &writer->dataset->tree);
    return db_values_add(&writer->values, &writer->db_tree, profile, error);
}

static bool read_stream(struct metadb_writer *writer, struct stream_reader *reader,
                        struct error *error) {
    bool has_tracedb = writer->dataset->stages & STAGE_TRACEDB;
    if (!stream_reader_visit(reader, add_profile, writer, error))
        return false;
    db_tree_finish(&writer->db_tree, &writer->dataset->tree);
    char *path = path_join(writer->options->directory, db_file_name(DB_TRACE));
    if (has_tracedb && writer->has_trace_records && !path_is_file(path))
        message_warning("%s is missing: give hpc-trace-rewrite the same directory", path);
    free(path);
    return true;
}

/* A viewer's statistics are over the threads that reach a context, which a sum does not tell. */
static bool choose_columns(struct metadb_writer *writer, struct error *error) {
    const struct metrics *metrics = &writer->dataset->metrics;
    unsigned statistics = writer->options->statistics;
    if (writer->has_sum && statistics & (DB_NORMAL | DB_EXTREMA)) {
        message_warning("the input has only sums of threads, so the database offers only sums");
        statistics = DB_SUM;
    }
    array_extend(&writer->values.magnitudes, metrics_count(metrics));
    struct string_list warnings = {0};
    bool done = db_columns_assign(&writer->columns, metrics, writer->values.magnitudes.items,
                                  statistics, error) &&
                taxonomy_add(&writer->taxonomy, &writer->columns, &warnings, error);
    for (size_t i = 0; i < warnings.count; i++)
        message_warning("%s", warnings.items[i]);
    string_list_free(&warnings);
    return done;
}

static bool write_text(struct staging *staging, const char *name, const char *text,
                       struct error *error) {
    struct output *output = staging_open(staging, name, error);
    return output && output_write(output, bytes_of_string(text), error) &&
           output_set_aside(output, error);
}

static bool write_texts(struct metadb_writer *writer, struct error *error) {
    struct staging *staging = &writer->staging;
    char *metrics = path_join(staging->directory, "metrics");
    bool done = directory_create(metrics, error) &&
                write_text(staging, TAXONOMY_FILE, buffer_text(&writer->taxonomy), error) &&
                write_text(staging, "metrics/METRICS.yaml.ex", taxonomy_note, error) &&
                write_text(staging, "FORMATS.md", formats_note, error);
    free(metrics);
    return done;
}

static void run_meta(struct task *task) {
    struct meta_task *meta = (struct meta_task *)task;
    meta->is_done = metadb_write(meta->output, &meta->contents, &meta->error);
}

static bool write_binaries(struct metadb_writer *writer, struct error *error) {
    const struct metadb_options *options = writer->options;
    struct meta_task *meta = &writer->meta;
    meta->output = staging_open(&writer->staging, db_file_name(DB_META), error);
    if (!meta->output)
        return false;
    const char *given_title = options->title ? options->title : writer->dataset->title;
    char *title = text_copy(bytes_of_string(given_title ? given_title : ""));
    meta->task.run = run_meta;
    meta->contents = (struct metadb_contents){
        .title = title,
        .description = "Written by hpc-filters " HPC_FILTERS_VERSION ".",
        .db_tree = &writer->db_tree,
        .columns = &writer->columns,
        .sources_directory = options->leaves_out_sources ? NULL : options->directory,
        .databases = &writer->dataset->databases,
    };
    unsigned jobs = MIN(options->jobs, MOST_JOBS);
    struct workers *workers = workers_create(jobs);
    workers_submit(workers, &meta->task);
    bool done =
        db_values_write(&writer->values, &writer->db_tree, &writer->columns, workers, jobs, error);
    workers_wait(workers, &meta->task);
    workers_destroy(workers);
    free(title);
    if (done && !meta->is_done)
        *error = meta->error;
    return done && meta->is_done && output_set_aside(meta->output, error);
}

bool metadb_emit(struct stream_reader *reader, struct dataset *dataset,
                 const struct metadb_options *options, struct error *error) {
    struct metadb_writer writer = {
        .options = options, .dataset = dataset, .staging.directory = options->directory};
    struct database_files earlier = {0};
    db_tree_init(&writer.db_tree, &dataset->scopes);
    db_values_init(&writer.values, &writer.staging);
    bool done = directory_create(options->directory, error) &&
                read_stream(&writer, reader, error) && choose_columns(&writer, error) &&
                database_files_list(options->directory, &earlier, error) &&
                write_binaries(&writer, error) && write_texts(&writer, error) &&
                database_files_remove(&earlier, dataset, error) &&
                staging_commit(&writer.staging, error);
    database_files_free(&earlier);
    staging_free(&writer.staging);
    array_free(&writer.taxonomy);
    db_columns_free(&writer.columns);
    db_values_free(&writer.values);
    db_tree_free(&writer.db_tree);
    return done;
}
