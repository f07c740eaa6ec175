#include "format/experiment/experiment.h"

#include "base/file.h"
#include "base/message.h"
#include "base/text.h"
#include "format/experiment/body.h"
#include "format/experiment/metric_db.h"

#include <inttypes.h>

struct experiment {
    const struct experiment_options *options;
    struct staging staging;
    struct survey survey;
    struct costs costs;
    struct elements elements;
    struct tables tables;
    struct columns columns;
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
    survey_init(&experiment->survey, options, dataset);
    return experiment;
}

bool experiment_add_profile(struct experiment *experiment, const struct profile *profile,
                            struct error *error) {
    return survey_add_profile(&experiment->survey, profile, error);
}

static bool lay_out(struct experiment *experiment, struct error *error) {
    const struct experiment_options *options = experiment->options;
    if (!columns_init(&experiment->columns, &experiment->survey, options, error))
        return false;
    costs_init(&experiment->costs, &experiment->survey);
    elements_build(&experiment->elements, &experiment->costs, options->prune_percent);
    tables_init(&experiment->tables, &experiment->survey.dataset->tree, &experiment->elements);
    message_note("%zu elements, %" PRIu32 " columns", experiment->elements.count - 1,
                 experiment->columns.count);
    if (!experiment_needs_profiles(options))
        return true;
    element_map_init(&experiment->map, &experiment->columns, &experiment->elements);
    if (options->writes_metric_db)
        metric_db_init(&experiment->metric_db, &experiment->map, &experiment->staging);
    return thread_costs_gather(&experiment->thread_costs, &experiment->map, error);
}

/* Readers find *.metric-db by pattern, and hpcviewer joins them into experiment-N.mdb. Those of an
 * earlier database would be taken for ours, with every row in the wrong place. */
static bool remove_earlier_database(const char *directory, struct error *error) {
    struct string_list names = {0};
    bool done = directory_remove_file(directory, EXPERIMENT_FILE, error) &&
                directory_list(directory, &names, error);
    for (size_t i = 0; done && i < names.count; i++) {
        const char *name = names.items[i];
        if (text_ends_with(name, ".metric-db") ||
            (text_starts_with(name, "experiment") && text_ends_with(name, ".mdb")))
            done = directory_remove_file(directory, name, error);
    }
    string_list_free(&names);
    return done;
}

static void add_opening(struct buffer *out, const struct experiment *experiment) {
    const char *given = experiment->options->title;
    if (!given)
        given = experiment->survey.dataset->title;
    char *title = text_copy(bytes_of_string(given ? given : ""));
    buffer_add_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                         "<HPCToolkitExperiment version=\"2.2\">\n<Header");
    markup_add_text(out, "n", title);
    buffer_add_text(out, ">\n  <Info/>\n</Header>\n<SecCallPathProfile i=\"0\"");
    markup_add_text(out, "n", title);
    buffer_add_text(out, ">\n<SecHeader>\n");
    free(title);
}

static void add_trace_table(struct buffer *out, const struct survey *survey) {
    if (survey->trace_start == UINT64_MAX)
        return;
    buffer_add_text(out, "  <TraceDBTable>\n    <TraceDB i=\"0\"");
    markup_add_number(out, "u", survey->is_in_microseconds ? 1000000 : 1000000000);
    markup_add_text(out, "db-glob", "*.hpctrace");
    markup_add_number(out, "db-min-time", survey->trace_start);
    markup_add_number(out, "db-max-time", survey->trace_end);
    buffer_add_text(out, " db-header-sz=\"32\"/>\n  </TraceDBTable>\n");
}

static bool write_document(const struct experiment *experiment, struct output *output,
                           struct error *error) {
    const struct experiment_options *options = experiment->options;
    struct buffer *out = &output->pending;
    add_opening(out, experiment);
    columns_write(&experiment->columns, out);
    metric_db_write_table(&experiment->metric_db, out);
    add_trace_table(out, &experiment->survey);
    if (!tables_write(&experiment->tables, options->skips_sources ? NULL : options->directory, out,
                      error))
        return false;
    buffer_add_text(out, "  <Info/>\n</SecHeader>\n<SecCallPathProfileData>\n");
    struct body body = {&experiment->costs, &experiment->tables, &experiment->columns,
                        &experiment->thread_costs, output};
    if (!body_write(body, options->jobs, error))
        return false;
    buffer_add_text(out, "</SecCallPathProfileData>\n</SecCallPathProfile>\n"
                         "</HPCToolkitExperiment>\n");
    return true;
}

static bool write_database(struct experiment *experiment, struct error *error) {
    struct staging *staging = &experiment->staging;
    struct output *output = staging_open(staging, EXPERIMENT_FILE, error);
    return output && write_document(experiment, output, error) && output_set_aside(output, error) &&
           metric_db_write_files(&experiment->metric_db, experiment->options->jobs, error) &&
           remove_earlier_database(staging->directory, error) && staging_commit(staging, error);
}

bool experiment_write(struct experiment *experiment, struct error *error) {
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
    columns_free(&experiment->columns);
    tables_free(&experiment->tables);
    array_free(&experiment->elements);
    costs_free(&experiment->costs);
    survey_free(&experiment->survey);
    free(experiment);
}
