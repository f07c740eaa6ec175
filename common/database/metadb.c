#include "database/metadb.h"

#include "base/file.h"
#include "database/metadb_writer.h"
#include "format/database_files.h"

static bool add_profile(struct profile *profile, void *writer, struct error *error) {
    return metadb_writer_add_thread(writer, profile, error) &&
           metadb_writer_add_values(writer, profile, error);
}

static bool read_stream(struct metadb_writer *writer, struct stream_reader *reader,
                        struct error *error) {
    const struct dataset *dataset = writer->dataset;
    struct rewrite_request visitors = {
        .tracedb = &writer->tracedb, .pass_on = add_profile, .argument = writer};
    if (!metadb_writer_read(writer, reader, visitors, error))
        return false;
    db_tree_forget_contexts(&writer->db_tree);
    cct_free(&writer->dataset->tree);
    const char *path = writer->tracedb.path;
    if (dataset->stages & STAGE_TRACEDB && dataset->traces.last_time && !path_is_file(path))
        message_warning("%s is missing: give hpc-trace-rewrite the same directory", path);
    return true;
}

static bool write_threads(const struct sparse_blocks *threads, void *argument,
                          struct error *error) {
    struct metadb_writer *writer = argument;
    return profiledb_write_threads(&writer->profiledb, threads, error);
}

static bool write_contexts(const struct sparse_blocks *contexts,
                           const struct summary_piece *summary, void *argument,
                           struct error *error) {
    struct metadb_writer *writer = argument;
    return cctdb_write(&writer->cctdb, contexts, error) &&
           profiledb_write_summary(&writer->profiledb, summary, error);
}

static bool write_values(struct metadb_writer *writer, struct error *error) {
    struct output *profiles = staging_open(&writer->staging, db_file_name(DB_PROFILE), error);
    struct output *contexts =
        profiles ? staging_open(&writer->staging, db_file_name(DB_CCT), error) : NULL;
    if (!contexts)
        return false;
    profiledb_init(&writer->profiledb, &writer->tuples, profiles, writer->workers);
    cctdb_init(&writer->cctdb, writer->db_tree.id_count, contexts, writer->workers);
    struct range_starts starts = {0};
    db_totals_cut_ranges(&writer->values.totals, &writer->db_tree, &starts);
    struct db_encoder encoder =
        metadb_writer_encoder(writer, starts.items, starts.count - 1, writer);
    array_free(&starts);
    return db_encode_threads(&encoder, &writer->values, write_threads, error) &&
           db_encode_contexts(&encoder, write_contexts, error);
}

bool metadb_emit(struct stream_reader *reader, struct dataset *dataset,
                 const struct metadb_options *options, struct error *error) {
    struct metadb_writer writer;
    struct database_files earlier = {0};
    metadb_writer_init(&writer, dataset, options);
    bool done = directory_create(options->directory, error) &&
                read_stream(&writer, reader, error) &&
                metadb_writer_choose_columns(&writer, error) &&
                database_files_list(options->directory, &earlier, error) &&
                metadb_writer_write(&writer, write_values, error) &&
                database_files_remove(&earlier, dataset, error) &&
                tracedb_commit(&writer.tracedb, error) && staging_commit(&writer.staging, error);
    database_files_free(&earlier);
    metadb_writer_free(&writer);
    return done;
}
