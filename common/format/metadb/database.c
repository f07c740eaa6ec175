#include "format/metadb/database.h"

#include "base/file.h"
#include "base/text.h"
#include "format/metadb/container.h"
#include "format/metadb/metadb.h"
#include "format/metadb/taxonomy.h"
#include "format/metadb/values.h"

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

struct database {
    const struct database_options *options;
    struct dataset *dataset;
    struct staging staging;
    struct listing listing;
    struct db_values values;
    struct db_columns columns;
    struct buffer taxonomy;
    struct meta_task meta;
    bool has_trace_records;
};

static bool remove_file(const struct database *database, enum db_file file, struct error *error) {
    return directory_remove_file(database->options->directory, db_file_name(file), error);
}

static bool add_profile(struct profile *profile, void *argument, struct error *error) {
    struct database *database = argument;
    database->has_trace_records |= profile->trace_end != 0;
    listing_follow(&database->listing, &database->dataset->tree);
    return db_values_add(&database->values, &database->listing, profile, error);
}

static bool read_stream(struct database *database, struct stream_reader *reader,
                        struct error *error) {
    bool has_tracedb = database->dataset->stages & STAGE_TRACEDB;
    if (!stream_reader_visit(reader, add_profile, database, error))
        return false;
    listing_finish(&database->listing, &database->dataset->tree);
    char *path = path_join(database->options->directory, db_file_name(DB_TRACE));
    if (has_tracedb && database->has_trace_records && !path_is_file(path))
        message_warning("%s is missing: give hpc-trace-rewrite the same directory", path);
    free(path);
    return true;
}

/* The ids in each file mean something only beside the meta.db of the same stream. Renaming over an
 * old file would also make some file systems write the new one out at once. */
static bool remove_old_files(const struct database *database, struct error *error) {
    return remove_file(database, DB_META, error) && remove_file(database, DB_PROFILE, error) &&
           remove_file(database, DB_CCT, error) &&
           (database->dataset->stages & STAGE_TRACEDB || remove_file(database, DB_TRACE, error));
}

static bool write_text(struct staging *staging, const char *name, const char *text,
                       struct error *error) {
    struct output *output = staging_open(staging, name, error);
    return output && output_write(output, bytes_of_string(text), error) &&
           output_set_aside(output, error);
}

static bool write_texts(struct database *database, struct error *error) {
    struct staging *staging = &database->staging;
    char *metrics = path_join(staging->directory, "metrics");
    bool done =
        directory_create(metrics, error) &&
        write_text(staging, "metrics/default.yaml", buffer_text(&database->taxonomy), error) &&
        write_text(staging, "metrics/METRICS.yaml.ex", taxonomy_note, error) &&
        write_text(staging, "FORMATS.md", formats_note, error);
    free(metrics);
    return done;
}

static void run_meta(struct task *task) {
    struct meta_task *meta = (struct meta_task *)task;
    meta->is_done = metadb_write(meta->output, &meta->contents, &meta->error);
}

static bool write_binaries(struct database *database, struct error *error) {
    const struct database_options *options = database->options;
    struct meta_task *meta = &database->meta;
    meta->output = staging_open(&database->staging, db_file_name(DB_META), error);
    if (!meta->output)
        return false;
    const char *given_title = options->title ? options->title : database->dataset->title;
    char *title = text_copy(bytes_of_string(given_title ? given_title : ""));
    meta->task.run = run_meta;
    meta->contents = (struct metadb_contents){
        .title = title,
        .description = "Written by hpc-filters " HPC_FILTERS_VERSION ".",
        .listing = &database->listing,
        .columns = &database->columns,
        .sources_directory = options->leaves_out_sources ? NULL : options->directory,
    };
    unsigned jobs = MIN(options->jobs, MOST_JOBS);
    struct workers *workers = workers_create(jobs);
    workers_submit(workers, &meta->task);
    bool done = db_values_write(&database->values, &database->listing, &database->columns, workers,
                                jobs, error);
    workers_wait(workers, &meta->task);
    workers_destroy(workers);
    free(title);
    if (done && !meta->is_done)
        *error = meta->error;
    return done && meta->is_done && output_set_aside(meta->output, error);
}

bool database_write(struct stream_reader *reader, struct dataset *dataset,
                    const struct database_options *options, struct error *error) {
    struct database database = {
        .options = options, .dataset = dataset, .staging.directory = options->directory};
    listing_init(&database.listing, &dataset->scopes);
    db_values_init(&database.values, &database.staging);
    bool done =
        directory_create(options->directory, error) && read_stream(&database, reader, error) &&
        db_columns_assign(&database.columns, &dataset->metrics, options->statistics, error) &&
        taxonomy_add(&database.taxonomy, &database.columns, error) &&
        write_binaries(&database, error) && write_texts(&database, error) &&
        remove_old_files(&database, error) && staging_commit(&database.staging, error);
    staging_free(&database.staging);
    array_free(&database.taxonomy);
    db_columns_free(&database.columns);
    db_values_free(&database.values);
    listing_free(&database.listing);
    return done;
}
