#include "format/cube/cube.h"

#include "base/file.h"
#include "base/id_map.h"
#include "base/text.h"
#include "cct/placeholder.h"
#include "format/cube/archive.h"
#include "format/cube/matrix.h"
#include "format/otf2/otf2.h"

#include <math.h>

struct cube_reader {
    struct cube_archive archive;
    struct cube_anchor anchor;
    ARRAY(struct cube_matrix) matrices; /* by metric */

    /* If there are GPU streams. */
    ARRAY(uint32_t) kernels; /* by context: its copy below "<gpu kernel>", or 0 */
    uint32_t time, visits;   /* or UINT32_MAX */
    uint32_t kernel_time, launches, idle_time;
};

struct cube_workspace {
    ARRAY(struct cube_cell) cells;
    struct id_map times; /* from a context to the position + 1 of its time among the values */
};

static bool read_anchor(struct database *database, struct error *error) {
    struct cube_reader *reader = database->state;
    struct bytes text = cube_archive_member(&reader->archive, CUBE_ANCHOR);
    if (!text.data)
        return fail(error, "it has no " CUBE_ANCHOR);
    struct buffer unpacked = {0};
    bool done = cube_gunzip(&text, &unpacked, error) &&
                cube_anchor_parse(&reader->anchor, text, database->tree, error);
    array_free(&unpacked);
    return done || fail_in(error, CUBE_ANCHOR);
}

/* Streams know a metric's unit by its name. The caller frees it. */
static char *name_with_unit(const char *name, const char *unit) {
    static const char *const times[] = {"sec", "s", "msec", "ms", "usec", "us", "nsec", "ns"};
    if (text_find(times, LENGTH(times), unit) >= 0)
        return format_string("%s (%s)", name, unit);
    if (strcmp(unit, "bytes") == 0 && metric_unit_of_name(name, false).quantity != QUANTITY_BYTES)
        return format_string("%s (B)", name);
    return copy_string(name);
}

static bool define_metric(struct database *database, const struct cube_metric *stored,
                          const struct cube_value_type *type, struct error *error) {
    const struct cube_anchor *anchor = &((const struct cube_reader *)database->state)->anchor;
    char *name = name_with_unit(cube_text(anchor, stored->name), cube_text(anchor, stored->unit));
    /* A sampled function is visited whenever a sample finds it anew, however often it was called.
     */
    if (anchor->has_sampled_regions && strcmp(name, "visits") == 0)
        replace_string(&name, copy_string("visits (sampled)"));
    struct metric metric = {
        .name = name,
        .description = cube_text(anchor, stored->description),
        .period = 1,
        .visibility = METRIC_SHOWN,
        .combination = (uint8_t)type->combination,
        .shows_percent = type->combination == COMBINED_SUM,
    };
    size_t count = metrics_count(&database->metrics);
    uint32_t id;
    bool done = metrics_add(&database->metrics, &metric, &id, error) &&
                (id == count || fail(error, "it is defined twice"));
    free(name);
    return done;
}

static struct bytes member_of(const struct cube_reader *reader, const struct cube_metric *metric,
                              const char *extension) {
    char *name = format_string("%u.%s", metric->id, extension);
    struct bytes member = cube_archive_member(&reader->archive, name);
    free(name);
    return member;
}

/* Score-P defines metrics for all that it could measure, and writes files for those that it did. */
static bool read_metric(struct database *database, const struct cube_metric *stored,
                        struct error *error) {
    struct cube_reader *reader = database->state;
    const struct cube_anchor *anchor = &reader->anchor;
    const char *kind = cube_text(anchor, stored->kind);
    const char *type_name = cube_text(anchor, stored->value_type);
    const struct cube_value_type *type = cube_value_type_named(type_name);
    struct bytes index = member_of(reader, stored, "index");
    struct bytes data = member_of(reader, stored, "data");
    bool is_derived = strstr(kind, "DERIVED");
    if (!is_derived && !index.data && !data.data)
        return true;
    if (is_derived || !type) {
        array_push(&database->warnings,
                   format_string("metric '%s' is left out: it is of the type %s",
                                 cube_text(anchor, stored->name), is_derived ? kind : type_name));
        return true;
    }
    bool is_inclusive = strcmp(kind, "INCLUSIVE") == 0;
    if (!is_inclusive && *kind && strcmp(kind, "EXCLUSIVE") != 0 && strcmp(kind, "SIMPLE") != 0)
        return fail(error, "its type %s is unknown", kind);
    array_push(&reader->matrices, (struct cube_matrix){.type = type, .is_inclusive = is_inclusive});
    return define_metric(database, stored, type, error) &&
           cube_matrix_open(&array_last(&reader->matrices), anchor, index, data, error);
}

static void mention_trace(struct database *database) {
    char *trace = path_join(database->directory, SCOREP_ANCHOR_NAME);
    if (strcmp(path_base(database->path), cube_format.main_name) == 0 && path_is_file(trace))
        array_push(&database->warnings,
                   copy_string("there is also a trace; for wait states, name " SCOREP_ANCHOR_NAME));
    free(trace);
}

/* Score-P has one metric of time for threads and GPU streams, but a stream runs beside its host. So
 * its kernels get the metrics and the place that HPCToolkit gives them. */
static bool prepare_gpu_streams(struct database *database, struct error *error) {
    struct cube_reader *reader = database->state;
    const struct cube_anchor *anchor = &reader->anchor;
    struct cct *tree = database->tree;
    if (!metrics_find(&database->metrics, "visits", &reader->visits))
        reader->visits = UINT32_MAX;
    if (!metrics_find(&database->metrics, "time (sec)", &reader->time)) {
        reader->time = UINT32_MAX;
        return true;
    }
    struct cube_cell *cells = allocate(anchor->nodes.count, sizeof *cells);
    struct profile streams = {0};
    bool has_streams = false;
    for (size_t i = 0; i < anchor->locations.count; i++) {
        if (anchor->locations.items[i].kind != CUBE_GPU_STREAM)
            continue;
        has_streams = true;
        cube_matrix_add_column(&reader->matrices.items[reader->time], anchor, i, reader->time,
                               cells, &streams);
    }
    array_extend(&reader->kernels, has_streams ? cct_size(tree) : 0);
    for (size_t i = 0; i < streams.values.count; i++) {
        uint32_t context = streams.values.items[i].context;
        if (cct_scope(tree, context)->region == REGION_IDLE)
            continue;
        uint32_t launch =
            cct_child(tree, CCT_ROOT, scopes_add_for_shown_name(tree->scopes, "<gpu kernel>"));
        reader->kernels.items[context] = cct_child(tree, launch, cct_scope_id(tree, context));
    }
    profile_free(&streams);
    free(cells);
    return !has_streams ||
           (metrics_add_cost(&database->metrics, "GKER (sec)", "GPU time: kernels", METRIC_SHOWN,
                             &reader->kernel_time, error) &&
            metrics_add_cost(&database->metrics, "GKER:COUNT", "GPU kernels: launches",
                             METRIC_SHOWN, &reader->launches, error) &&
            metrics_add_cost(&database->metrics, "GPU idle (sec)", "Time in which no kernel ran",
                             METRIC_SHOWN, &reader->idle_time, error));
}

static void move_to_gpu(const struct cube_reader *reader, struct profile *stream) {
    for (size_t i = 0; i < stream->values.count; i++) {
        struct value *value = &stream->values.items[i];
        uint32_t kernel = reader->kernels.items[value->context];
        if (value->metric == reader->time)
            value->metric = kernel ? reader->kernel_time : reader->idle_time;
        else if (value->metric == reader->visits && kernel)
            value->metric = reader->launches;
        value->context = kernel ? kernel : value->context;
    }
    stream->metrics.items[reader->time] = reader->kernel_time;
    array_push(&stream->metrics, reader->launches);
    array_push(&stream->metrics, reader->idle_time);
}

static bool open_profile(struct database *database, struct error *error) {
    struct cube_reader *reader = database->state;
    const struct cube_anchor *anchor = &reader->anchor;
    if (!cube_archive_open(&reader->archive, database->path, error))
        return false;
    if (!read_anchor(database, error))
        return fail_in(error, "%s", database->path);
    for (size_t i = 0; i < anchor->metrics.count; i++) {
        const struct cube_metric *metric = &anchor->metrics.items[i];
        if (!read_metric(database, metric, error))
            return fail_in(error, "%s: metric '%s'", database->path,
                           cube_text(anchor, metric->name));
    }
    if (anchor->nodes.count) {
        const struct scope *root = cct_scope(database->tree, anchor->nodes.items[0].context);
        const char *name = cct_name(database->tree, root->name);
        if (strcmp(name, "PARALLEL") != 0) /* from MPI_Init to MPI_Finalize */
            database->title = copy_string(name);
    }
    mention_trace(database);
    database->profile_count = anchor->locations.count;
    return prepare_gpu_streams(database, error) || fail_in(error, "%s", database->path);
}

static void identify(const struct cube_anchor *anchor, const struct cube_location *location,
                     struct profile *profile) {
    const char *host = cube_text(anchor, location->host);
    if (text_starts_with(host, "node "))
        host += strlen("node ");
    profile_set_string(profile, PROFILE_FORMAT, bytes_of_string("cubex"));
    profile_set_string(profile, PROFILE_HOST, bytes_of_string(host));
    profile->rank = location->rank;
    profile->thread = location->thread;
    if (location->kind == CUBE_SUM_OF_THREADS)
        profile_set_sum_within_rank(profile);
    if (location->kind != CUBE_GPU_STREAM)
        return;
    profile_complete_tuple(profile);
    array_last(&profile->tuple).kind = IDENTIFIER_GPU_STREAM;
    profile->thread += FIRST_GPU_THREAD;
}

/* Scalasca's "time" is that of the cores: it gives a thread that waits for a parallel region the
 * serial code that its main thread is in. Without that it is the time that Score-P measured. */
static void remove_idle_threads(const struct metrics *metrics, struct id_map *times,
                                struct profile *profile) {
    const double resolution = 1e-8; /* in seconds; less is what rounding leaves */
    uint32_t time;
    uint32_t idle;
    if (!metrics_find(metrics, "time (sec)", &time) ||
        !metrics_find(metrics, "omp_idle_threads (sec)", &idle))
        return;
    struct value *values = profile->values.items;
    id_map_clear(times);
    for (uint32_t i = 0; i < profile->values.count; i++) {
        if (values[i].metric == time)
            *id_map_place(times, values[i].context) = i + 1;
    }
    for (size_t i = 0; i < profile->values.count; i++) {
        uint32_t place = values[i].metric == idle ? id_map_get(times, values[i].context) : 0;
        if (place)
            values[place - 1].cost -= values[i].cost;
    }
    size_t kept = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        if (values[i].metric != time || fabs(values[i].cost) > resolution)
            values[kept++] = values[i];
    }
    profile->values.count = kept;
}

static bool read_profile(const struct database *database, size_t index, void *own,
                         struct profile *profile, struct error *error) {
    const struct cube_reader *reader = database->state;
    const struct cube_location *location = &reader->anchor.locations.items[index];
    struct cube_workspace *workspace = own;
    array_extend(&workspace->cells, reader->anchor.nodes.count);
    identify(&reader->anchor, location, profile);
    for (uint32_t metric = 0; metric < reader->matrices.count; metric++) {
        size_t before = profile->values.count;
        if (!cube_matrix_add_column(&reader->matrices.items[metric], &reader->anchor, index, metric,
                                    workspace->cells.items, profile))
            return fail(error, "%s: rank %u, thread %u: damaged: a value of '%s' is out of range",
                        database->path, location->rank, location->thread,
                        metrics_get(&database->metrics, metric)->name);
        if (location->kind != CUBE_COUNTERS || profile->values.count > before)
            array_push(&profile->metrics, metric);
    }
    remove_idle_threads(&database->metrics, &workspace->times, profile);
    if (location->kind == CUBE_GPU_STREAM && reader->time != UINT32_MAX)
        move_to_gpu(reader, profile);
    return true;
}

static void free_workspace(void *own) {
    struct cube_workspace *workspace = own;
    array_free(&workspace->cells);
    id_map_free(&workspace->times);
}

static void close_profile(struct database *database) {
    struct cube_reader *reader = database->state;
    for (size_t i = 0; i < reader->matrices.count; i++)
        cube_matrix_free(&reader->matrices.items[i]);
    array_free(&reader->matrices);
    array_free(&reader->kernels);
    cube_anchor_free(&reader->anchor);
    cube_archive_close(&reader->archive);
}

/* What Scalasca makes of one run, with the most metrics first. */
static const char *const scalasca_names[] = {"trace.cubex", "summary.cubex", "scout.cubex", NULL};

const struct input_format cube_format = {
    .other_main_names = scalasca_names,
    .main_name = "profile.cubex",
    .extension = ".cubex",
    .recognizes = cube_archive_recognizes,
    .state_size = sizeof(struct cube_reader),
    .open = open_profile,
    .workspace_size = sizeof(struct cube_workspace),
    .read_profile = read_profile,
    .free_workspace = free_workspace,
    .close = close_profile,
};
