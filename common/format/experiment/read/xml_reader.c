#include "format/experiment/read/xml_reader.h"

#include "base/file.h"
#include "format/experiment/read/parts.h"
#include "format/repeated_threads.h"

static bool recognizes(struct bytes start) {
    static const char name[] = "HPCToolkitExperiment";
    return start.size && memmem(start.data, start.size, name, strlen(name)) &&
           memmem(start.data, start.size, "<?xml", strlen("<?xml"));
}

static bool has_sum(const struct xml_reader *reader) {
    return reader->profiles.count && array_last(&reader->profiles).is_sum;
}

/* Groups repeat ranks too, but their metrics keep them apart. */
static void number_runs(struct xml_reader *reader, struct database *database) {
    struct planned_profile *list = reader->profiles.items;
    struct repeated_threads repeated = {0};
    bool has_groups = false;
    for (size_t i = 0; i < reader->metrics.list.count; i++)
        has_groups |= reader->metrics.list.items[i].group != reader->metrics.list.items[0].group;
    for (size_t i = 0; i < reader->profiles.count; i++) {
        if (!list[i].is_sum)
            list[i].run =
                repeated_threads_add(&repeated, list[i].identity.rank, list[i].identity.thread);
    }
    bool has_several = !has_groups && repeated_threads_are_runs(&repeated);
    for (size_t i = 0; !has_several && i < reader->profiles.count; i++)
        list[i].run = 0;
    if (has_several)
        string_list_add(&database->warnings, SEVERAL_RUNS_WARNING);
    id_map_free(&repeated.counts);
}

/* The statistics are most of the text, and are needed only where a profile is a sum. That is
 * certain at once if there are no files. If some turn out to be missing, the tree is read again. */
static bool plan_profiles(struct xml_reader *reader, struct database *database, struct bytes text,
                          struct error *error) {
    struct xml_document *document = &reader->document;
    bool has_files = reader->files.costs.count > 0;
    if (!document_read_header(document, text, error) ||
        !xml_metrics_define(&reader->metrics, document, thread_files_have_groups(&reader->files),
                            database, error))
        return fail_in(error, "%s", database->path);
    if (!has_files)
        xml_metrics_want_statistics(&reader->metrics);
    if (!document_read_tree(document, text, error))
        return fail_in(error, "%s", database->path);
    element_contexts_init(&reader->contexts, document, database->tree);
    if (!xml_plan_threads(reader, error) || !xml_plan_sums(reader, &database->warnings, error))
        return false;
    if (has_files && has_sum(reader) && xml_metrics_want_statistics(&reader->metrics) &&
        !document_read_tree(document, text, error))
        return fail_in(error, "%s", database->path);
    xml_plan_traces(reader);
    number_runs(reader, database);
    return true;
}

static bool open_database(struct database *database, struct error *error) {
    struct xml_reader *reader = database->state;
    reader->database = database;
    /* Files beside a main file of another name may belong to another database. */
    bool owns_directory = strcmp(path_base(database->path), EXPERIMENT_FILE) == 0;
    struct mapped_file file;
    if ((owns_directory && !thread_files_find(&reader->files, database->directory, error)) ||
        !file_map(database->path, &file, error))
        return false;
    bool done = plan_profiles(reader, database, file.bytes, error);
    file_unmap(&file);
    if (done && reader->document.title && *reader->document.title)
        database->title = copy_string(reader->document.title);
    database->profile_count = reader->profiles.count;
    return done;
}

static void set_string(struct profile *profile, enum profile_string which, const char *text) {
    if (text)
        profile_set_string(profile, which, bytes_of_string(text));
}

static void describe_profile(const struct xml_reader *reader, const struct planned_profile *planned,
                             struct profile *profile) {
    profile->rank = planned->identity.rank;
    profile->thread = planned->identity.thread;
    profile->pid = planned->identity.pid;
    profile->is_sum = planned->is_sum;
    profile->summed_threads = planned->summed_threads;
    profile_set_later_run(profile, reader->database->directory, planned->run);
    set_string(profile, PROFILE_PROGRAM, planned->identity.program);
    set_string(profile, PROFILE_HOST, planned->identity.host);
    set_string(profile, PROFILE_PATH, planned->costs ? planned->costs->path : NULL);
    replace_string(&profile->strings[PROFILE_FORMAT],
                   format_string(EXPERIMENT_FILE " %s", reader->document.version));
    for (size_t i = 0; i < planned->measured.count; i++)
        array_push(&profile->metrics, planned->measured.items[i].metric);
    if (profile->metrics.count)
        set_string(profile, PROFILE_GROUP,
                   metrics_get(&reader->database->metrics, profile->metrics.items[0])->group);
}

/* The file tells how all threads together were sampled, so one profile carries that. */
static void add_samplings(const struct xml_reader *reader, struct profile *profile) {
    for (size_t i = 0; i < profile->metrics.count; i++) {
        const struct sampling *sampling =
            &reader->metrics.list.items[profile->metrics.items[i]].sampling;
        if (sampling->samples)
            array_push(&profile->samplings, *sampling);
    }
}

static bool read_profile(const struct database *database, size_t index, void *workspace,
                         struct profile *profile, struct error *error) {
    const struct xml_reader *reader = database->state;
    const struct planned_profile *planned = &reader->profiles.items[index];
    describe_profile(reader, planned, profile);
    if (index == 0)
        add_samplings(reader, profile);
    if (planned->is_sum)
        return xml_read_sum(reader, planned, workspace, profile, error);
    return xml_read_thread(reader, planned, workspace, profile, error) &&
           (!planned->trace || xml_link_trace(reader, planned->trace, workspace, profile, error));
}

static void free_workspace(void *own) {
    struct xml_workspace *workspace = own;
    own_cost_finder_free(&workspace->finder);
    array_free(&workspace->trace.room);
    id_map_free(&workspace->trace_ids);
}

static void close_database(struct database *database) {
    struct xml_reader *reader = database->state;
    for (size_t i = 0; i < reader->profiles.count; i++)
        planned_profile_free(&reader->profiles.items[i]);
    array_free(&reader->profiles);
    array_free(&reader->trace_links);
    profile_free(&reader->sums);
    free(reader->contexts.items);
    xml_metrics_free(&reader->metrics);
    thread_files_free(&reader->files);
    document_free(&reader->document);
}

const struct input_format experiment_format = {
    .main_name = EXPERIMENT_FILE,
    .recognizes = recognizes,
    .state_size = sizeof(struct xml_reader),
    .open = open_database,
    .workspace_size = sizeof(struct xml_workspace),
    .read_profile = read_profile,
    .free_workspace = free_workspace,
    .close = close_database,
};
