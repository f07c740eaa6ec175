#include "database/metadb_writer.h"

#include "base/file.h"
#include "base/text.h"
#include "format/metadb/taxonomy.h"
#include "format/metadb/write/meta.h"

/* HPCToolkit's tools expect these two files, where hpcprof puts its specifications. */
static const char formats_note[] =
    "# Formats\n\n"
    "hpc-emitdb of hpc-filters wrote this database, in version 4.0 of HPCToolkit's formats.\n"
    "`doc/FORMATS.md` in HPCToolkit's sources specifies them, and hpc-emitdb(1) says what the\n"
    "values mean.\n";
static const char taxonomy_note[] =
    "# doc/METRICS.yaml in HPCToolkit's sources specifies the format of default.yaml.\n";

void metadb_writer_init(struct metadb_writer *writer, struct dataset *dataset,
                        const struct metadb_options *options) {
    *writer = (struct metadb_writer){.options = options,
                                     .dataset = dataset,
                                     .workers = workers_create(options->jobs),
                                     .staging.directory = options->directory,
                                     .values.spool.directory = options->directory};
    db_tree_init(&writer->db_tree, &dataset->scopes);
    tracedb_init(&writer->tracedb, options->directory, writer->workers);
}

void metadb_writer_free(struct metadb_writer *writer) {
    profiledb_free(&writer->profiledb);
    cctdb_free(&writer->cctdb);
    tracedb_free(&writer->tracedb);
    workers_destroy(writer->workers);
    staging_free(&writer->staging);
    transposer_close(&writer->transposer);
    array_free(&writer->taxonomy);
    db_columns_free(&writer->columns);
    db_tuples_free(&writer->tuples);
    db_values_free(&writer->values);
    db_tree_free(&writer->db_tree);
}

bool metadb_writer_read(struct metadb_writer *writer, struct stream_reader *reader,
                        struct rewrite_request visitors, struct error *error) {
    writer->db_tree.is_of_database = writer->dataset->stages & STAGE_DATABASE;
    visitors.format = TRACE_FORMAT_TRACEDB;
    visitors.workers = writer->workers;
    visitors.tree = &writer->dataset->tree;
    bool done = writer->options->writes_traces && (visitors.tracedb || visitors.take_line)
                    ? traces_rewrite(reader, &visitors, error)
                    : stream_reader_visit(reader, visitors.pass_on, visitors.argument, error);
    db_tree_finish(&writer->db_tree, &writer->dataset->tree);
    return done;
}

bool metadb_writer_add_thread(struct metadb_writer *writer, const struct profile *profile,
                              struct error *error) {
    size_t number = writer->tuples.offsets.count + 1;
    writer->has_sum |= profile->is_sum && profile->summed_threads != 1;
    return db_tuples_add(&writer->tuples, profile, error) || fail_in(error, "profile %zu", number);
}

bool metadb_writer_add_values(struct metadb_writer *writer, struct profile *profile,
                              struct error *error) {
    db_tree_follow(&writer->db_tree, &writer->dataset->tree);
    writer->values.spool.memory_limit = spool_room_beside(cct_size(&writer->dataset->tree));
    return db_values_add(&writer->values, &writer->db_tree, profile, error);
}

struct db_encoder metadb_writer_encoder(struct metadb_writer *writer, const uint32_t *range_starts,
                                        size_t range_count, void *argument) {
    transposer_open(&writer->transposer, writer->options->directory,
                    metrics_count(&writer->dataset->metrics), range_starts, range_count);
    writer->transposer.spool.memory_limit = spool_room_beside(writer->db_tree.id_count);
    return (struct db_encoder){&writer->db_tree, &writer->columns, writer->workers,
                               &writer->transposer, argument};
}

/* A viewer's statistics are over the threads that reach a context, which a sum does not tell. */
bool metadb_writer_choose_columns(struct metadb_writer *writer, struct error *error) {
    const struct metrics *metrics = &writer->dataset->metrics;
    unsigned statistics = writer->options->statistics;
    if (writer->has_sum && statistics & (DB_NORMAL | DB_EXTREMA)) {
        message_warning("the input has only sums of threads, so the database offers only sums");
        statistics = DB_SUM;
    }
    array_extend(&writer->values.totals.magnitudes, metrics_count(metrics));
    struct string_list warnings = {0};
    bool done = db_columns_assign(&writer->columns, metrics, writer->values.totals.magnitudes.items,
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

/* meta.db is made while the values are. */
struct meta_task {
    struct task task;
    struct metadb_contents contents;
    struct output *output;
    bool is_done;
    struct error error;
};

static void run_meta(struct task *task) {
    struct meta_task *meta = (struct meta_task *)task;
    meta->is_done = metadb_write(meta->output, &meta->contents, &meta->error);
}

bool metadb_writer_write(struct metadb_writer *writer, metadb_values_step *write_values,
                         struct error *error) {
    const struct metadb_options *options = writer->options;
    struct meta_task meta = {.task.run = run_meta};
    meta.output = staging_open(&writer->staging, db_file_name(DB_META), error);
    if (!meta.output)
        return false;
    message_note("writing %zu profiles over %u contexts", writer->tuples.offsets.count,
                 writer->db_tree.id_count);
    const char *given_title = options->title ? options->title : writer->dataset->title;
    char *title = text_copy(bytes_of_string(given_title ? given_title : ""));
    meta.contents = (struct metadb_contents){
        .title = title,
        .description = "Written by hpc-filters " HPC_FILTERS_VERSION ".",
        .db_tree = &writer->db_tree,
        .columns = &writer->columns,
        .sources_directory = options->leaves_out_sources ? NULL : options->directory,
        .databases = &writer->dataset->databases,
    };
    workers_submit(writer->workers, &meta.task);
    bool done = write_values(writer, error) && profiledb_finish(&writer->profiledb, error) &&
                cctdb_finish(&writer->cctdb, error) && tracedb_finish(&writer->tracedb, error);
    workers_wait(writer->workers, &meta.task);
    free(title);
    if (done && !meta.is_done)
        *error = meta.error;
    return done && meta.is_done && output_set_aside(meta.output, error) &&
           write_texts(writer, error);
}
