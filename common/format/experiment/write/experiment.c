#include "format/experiment/write/experiment.h"

#include "base/file.h"
#include "base/text.h"
#include "format/database_files.h"
#include "format/experiment/write/body.h"
#include "format/experiment/write/metric_db.h"

struct experiment {
    const struct experiment_options *options;
    struct experiment_writing *writing;
    struct staging staging;
    struct profile_index index;
    struct element_summaries costs;
    struct elements elements;
    struct name_tables tables;
    struct xml_columns columns;
    struct element_map map;
    struct element_costs thread_costs;
    struct metric_db metric_db;
};

struct experiment *experiment_open(const struct experiment_options *options,
                                   const struct dataset *dataset, struct error *error) {
    if (options->directory && !directory_create(options->directory, error))
        return NULL;
    struct experiment *experiment = allocate(1, sizeof *experiment);
    experiment->options = options;
    experiment->staging.directory = options->directory;
    profile_index_init(&experiment->index, options, dataset);
    return experiment;
}

bool experiment_add_profile(struct experiment *experiment, const struct profile *profile,
                            struct error *error) {
    return profile_index_add_profile(&experiment->index, profile, error);
}

static bool lay_out(struct experiment *experiment, struct error *error) {
    const struct experiment_options *options = experiment->options;
    if (!xml_columns_init(&experiment->columns, &experiment->index, options, error))
        return false;
    element_summaries_init(&experiment->costs, &experiment->index);
    elements_build(&experiment->elements, &experiment->costs, options->prune_percent);
    name_tables_init(&experiment->tables, &experiment->index.dataset->tree, &experiment->elements);
    if (!experiment_needs_profiles(options))
        return true;
    element_map_init(&experiment->map, &experiment->columns, &experiment->elements);
    if (options->writes_metric_db)
        metric_db_init(&experiment->metric_db, &experiment->map, &experiment->staging,
                       experiment->writing);
    return thread_costs_gather(&experiment->thread_costs, &experiment->map, error);
}

static void add_opening(struct buffer *out, const struct experiment *experiment) {
    const char *given = experiment->options->title;
    if (!given)
        given = experiment->index.dataset->title;
    char *title = text_copy(bytes_of_string(given ? given : ""));
    buffer_add_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                         "<HPCToolkitExperiment version=\"2.2\">\n<Header");
    markup_add_text(out, "n", title);
    buffer_add_text(out, ">\n  <Info/>\n</Header>\n<SecCallPathProfile i=\"0\"");
    markup_add_text(out, "n", title);
    buffer_add_text(out, ">\n<SecHeader>\n");
    free(title);
}

static void add_trace_table(struct buffer *out, const struct profile_index *index) {
    if (index->trace_start == UINT64_MAX)
        return;
    buffer_add_text(out, "  <TraceDBTable>\n    <TraceDB i=\"0\"");
    markup_add_number(out, "u", index->is_in_microseconds ? 1000000 : 1000000000);
    markup_add_text(out, "db-glob", "*.hpctrace");
    markup_add_number(out, "db-min-time", index->trace_start);
    markup_add_number(out, "db-max-time", index->trace_end);
    buffer_add_text(out, " db-header-sz=\"32\"/>\n  </TraceDBTable>\n");
}

static bool write_document(const struct experiment *experiment, struct output *output,
                           struct error *error) {
    const struct experiment_options *options = experiment->options;
    struct buffer *out = &output->pending;
    add_opening(out, experiment);
    xml_columns_write(&experiment->columns, out);
    metric_db_write_table(&experiment->metric_db, out);
    add_trace_table(out, &experiment->index);
    if (!name_tables_write(&experiment->tables, options->skips_sources ? NULL : options->directory,
                           &experiment->index.dataset->databases, out, error))
        return false;
    buffer_add_text(out, "  <Info/>\n</SecHeader>\n<" TREE_TAG ">\n");
    struct xml_body body = {&experiment->costs, &experiment->tables, &experiment->columns,
                            &experiment->thread_costs, output};
    if (!body_write(body, experiment->writing->workers, options->jobs, error))
        return false;
    buffer_add_text(out, "</" TREE_TAG ">\n</SecCallPathProfile>\n"
                         "</HPCToolkitExperiment>\n");
    return true;
}

static bool stage_files(struct experiment *experiment, struct error *error) {
    const struct experiment_options *options = experiment->options;
    struct output *output = staging_open(&experiment->staging, EXPERIMENT_FILE, error);
    if (!output || !write_document(experiment, output, error) || !output_set_aside(output, error))
        return false;
    return !options->writes_metric_db ||
           metric_db_write_files(&experiment->metric_db, options->jobs, error);
}

/* Readers find files by pattern, and would take those of an earlier database for ours. */
static bool write_database(struct experiment *experiment, struct error *error) {
    struct database_files earlier = {0};
    bool done = database_files_list(experiment->options->directory, &earlier, error) &&
                stage_files(experiment, error) &&
                database_files_remove(&earlier, experiment->index.dataset, error) &&
                staging_commit(&experiment->staging, error);
    database_files_free(&earlier);
    return done;
}

bool experiment_write(struct experiment *experiment, struct experiment_writing *writing,
                      struct error *error) {
    experiment->writing = writing;
    if (!lay_out(experiment, error))
        return false;
    if (experiment->options->directory)
        return write_database(experiment, error);
    struct output output;
    if (!output_open(&output, NULL, error))
        return false;
    if (write_document(experiment, &output, error))
        return output_commit(&output, error);
    output_abandon(&output);
    return false;
}

void experiment_free(struct experiment *experiment) {
    staging_free(&experiment->staging);
    metric_db_free(&experiment->metric_db);
    array_free(&experiment->thread_costs);
    element_map_free(&experiment->map);
    xml_columns_free(&experiment->columns);
    name_tables_free(&experiment->tables);
    array_free(&experiment->elements);
    element_summaries_free(&experiment->costs);
    profile_index_free(&experiment->index);
    free(experiment);
}

static bool add_columns(struct experiment_options *options, const char *list, struct error *error) {
    static const char *const words[] = {"sum", "stats", "percent-cfvar", "thread"};
    static const unsigned columns[] = {XML_SUM, XML_SUM | XML_STATISTICS,
                                       XML_SUM | XML_PERCENT_CFVAR, XML_THREADS};
    char *copy = copy_string(list);
    bool done = true;
    for (char *rest = copy; done && rest;) {
        const char *word = strsep(&rest, ",");
        int found = text_find(words, LENGTH(words), word);
        if (found < 0)
            done = fail(error, "-M takes sum, stats, percent-cfvar or thread, not '%s'", word);
        else
            options->columns |= columns[found];
    }
    free(copy);
    return done;
}

static bool check(struct flag_set *set, struct error *error) {
    struct experiment_options *options = (struct experiment_options *)set;
    for (size_t i = 0; i < options->column_lists.count; i++) {
        if (!add_columns(options, options->column_lists.items[i], error))
            return false;
    }
    if (!options->columns)
        options->columns = XML_SUM;
    return options->prune_percent <= 100 || fail(error, "--prune takes a percentage from 0 to 100");
}

void experiment_options_init(struct experiment_options *options) {
    const struct flag flags[] = {
        {'M', "metric", "COLUMNS", FLAG_LIST, &options->column_lists,
         "sum (default), stats, percent-cfvar or thread, with commas between"},
        {0, "metric-db", NULL, FLAG_SWITCH, &options->writes_metric_db,
         "write each profile's costs to a *.metric-db file"},
        {0, "prune", "PERCENT", FLAG_NUMBER, &options->prune_percent,
         "leave out what costs less than this share (default: keep all)"},
        {0, "title", "TITLE", FLAG_TEXT, &options->title,
         "name the database (default: the program)"},
        {0, "no-source", NULL, FLAG_SWITCH, &options->skips_sources, "copy no source files"},
        {0},
    };
    flag_set_init(&options->flags, "hpc-emitxml", flags, check);
}
