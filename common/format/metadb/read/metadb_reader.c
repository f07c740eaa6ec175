#include "format/metadb/read/metadb_reader.h"

#include "base/file.h"
#include "format/metadb/read/parts.h"
#include "format/metadb/taxonomy.h"
#include "format/repeated_threads.h"

#include <unistd.h>

struct metadb_reader {
    struct db_input meta, profiles, traces;
    struct stored_tree tree;
    struct stored_metrics metrics;
    struct stored_threads threads;
    uint32_t *metric_ids; /* the database's, by those of `metrics` */
    char *format;
};

struct metadb_workspace {
    struct value_workspace values;
    struct trace_workspace trace;
};

static bool recognizes(struct bytes start) {
    return db_has_magic(start, DB_META);
}

static bool read_title(struct database *database, const struct db_input *meta,
                       struct error *error) {
    struct db_extent section = meta->sections[META_GENERAL];
    const uint8_t *header = db_section_header(section, GENERAL_SIZE);
    const char *title = header ? db_extent_string(section, header + GENERAL_TITLE_AT) : NULL;
    if (!title)
        return db_fail_damaged(error, "the general properties");
    database->title = copy_string(title);
    return true;
}

/* The metrics come first, as they tell the draft of the format. */
static bool read_meta(struct database *database, struct error *error) {
    struct metadb_reader *reader = database->state;
    struct db_input *meta = &reader->meta;
    bool done = db_input_open(meta, copy_string(database->path), DB_META, error) &&
                stored_metrics_read(&reader->metrics, meta, error) &&
                read_title(database, meta, error) &&
                stored_threads_read_kinds(&reader->threads, meta, error);
    reader->format = format_string("meta.db %d.%u", DB_MAJOR_VERSION, meta->minor_version);
    return done || fail_in(error, "%s", meta->path);
}

static bool read_threads(struct database *database, struct error *error) {
    struct metadb_reader *reader = database->state;
    char *path = path_join(database->directory, db_file_name(DB_PROFILE));
    if (!db_input_open(&reader->profiles, path, DB_PROFILE, error) ||
        !stored_threads_read(&reader->threads, &reader->profiles, error))
        return fail_in(error, "%s", path);
    path = path_join(database->directory, db_file_name(DB_TRACE));
    if (access(path, F_OK) != 0)
        free(path);
    else if (!db_input_open(&reader->traces, path, DB_TRACE, error) ||
             !stored_traces_read(&reader->threads, &reader->traces, error))
        return fail_in(error, "%s", path);
    if (stored_threads_select(&reader->threads))
        string_list_add(&database->warnings, "its summaries of groups of threads are passed over");
    if (stored_threads_number_runs(&reader->threads))
        string_list_add(&database->warnings, SEVERAL_RUNS_WARNING);
    database->profile_count = reader->threads.list.count;
    return true;
}

/* The instructions that meta.db leaves out have ids too, and nearly all have values. */
static bool read_tree(struct database *database, struct error *error) {
    const uint64_t ids_without_values = 1 << 20;
    struct metadb_reader *reader = database->state;
    reader->tree.id_limit = reader->meta.size + reader->profiles.size + ids_without_values;
    bool done = stored_tree_read(&reader->tree, &reader->meta, database->tree, error);
    db_input_free_sections(&reader->meta);
    return done || fail_in(error, "%s", database->path);
}

static bool define_metrics(struct database *database, struct error *error) {
    struct metadb_reader *reader = database->state;
    reader->metric_ids = allocate(reader->metrics.list.count, sizeof *reader->metric_ids);
    char *path = path_join(database->directory, TAXONOMY_FILE);
    struct buffer text = {0};
    bool done = (!path_is_file(path) || file_read(path, &text, error)) &&
                (taxonomy_read(buffer_bytes(&text), &reader->metrics.descriptors,
                               reader->metric_ids, database, error) ||
                 fail_in(error, "%s", path));
    array_free(&text);
    free(path);
    return done;
}

static bool open_database(struct database *database, struct error *error) {
    return read_meta(database, error) && read_threads(database, error) &&
           read_tree(database, error) && define_metrics(database, error);
}

static bool read_profile(const struct database *database, size_t index, void *own,
                         struct profile *profile, struct error *error) {
    const struct metadb_reader *reader = database->state;
    struct metadb_workspace *workspace = own;
    const struct stored_thread *thread = &reader->threads.list.items[index];
    struct value_block block = {
        .file = &reader->profiles,
        .header = sparse_load_header(thread->record),
        .columns = thread->tuple ? &reader->metrics.of_threads : &reader->metrics.of_summary,
    };
    profile_set_string(profile, PROFILE_FORMAT, bytes_of_string(reader->format));
    stored_thread_identify(&reader->threads, thread, profile);
    profile_set_later_run(profile, database->directory, thread->run);
    if (!stored_values_read(&block, &reader->tree, &reader->metrics, &workspace->values, profile,
                            error))
        return fail_in(error, "%s: rank %u, thread %u", reader->profiles.path, thread->rank,
                       thread->thread);
    profile_move_metrics(profile, reader->metric_ids);
    /* Beside a sum, a thread without values is one whose costs are in that sum. */
    if (block.header.value_count || profile->is_sum || !reader->threads.has_sum)
        database_measure_all(database, profile);
    return thread->trace.end == 0 ||
           stored_trace_link(&reader->traces, thread->trace, &reader->tree, &workspace->trace,
                             profile, error) ||
           fail_in(error, "%s: rank %u, thread %u", reader->traces.path, thread->rank,
                   thread->thread);
}

static void free_workspace(void *own) {
    struct metadb_workspace *workspace = own;
    value_workspace_free(&workspace->values);
    array_free(&workspace->trace.samples);
    array_free(&workspace->trace.is_linked);
}

static void close_database(struct database *database) {
    struct metadb_reader *reader = database->state;
    db_input_close(&reader->meta);
    db_input_close(&reader->profiles);
    db_input_close(&reader->traces);
    array_free(&reader->tree.contexts);
    stored_metrics_free(&reader->metrics);
    array_free(&reader->threads.list);
    free(reader->metric_ids);
    free(reader->format);
}

const struct input_format metadb_format = {
    .main_name = DB_META_FILE,
    .recognizes = recognizes,
    .state_size = sizeof(struct metadb_reader),
    .open = open_database,
    .workspace_size = sizeof(struct metadb_workspace),
    .read_profile = read_profile,
    .free_workspace = free_workspace,
    .close = close_database,
};
