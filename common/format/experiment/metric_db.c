#include "format/experiment/metric_db.h"

#include "base/message.h"
#include "base/ordered.h"
#include "base/output.h"

#include <inttypes.h>

enum {
    HEADER_SIZE = 32,
    LEAST_HOLE = 16 * 1024, /* fewer zeros than this are cheaper to write than to skip */
    LONGEST_RUN = 256 * 1024,
};

static void find_groups(struct metric_db *db, const struct survey *survey) {
    struct names names = {0};
    struct id_map numbers = {0};
    for (size_t i = 0; i < survey->profiles.count; i++) {
        const char *name = profile_string(&survey->profiles.items[i].profile, PROFILE_GROUP);
        array_push(&db->group_of, id_map_number(&numbers, names_add(&names, name), NULL) - 1);
    }
    array_extend(&db->groups, numbers.entries.count);
    id_map_free(&numbers);
    names_free(&names);
}

void metric_db_init(struct metric_db *db, const struct element_map *map, struct staging *staging) {
    const struct survey *survey = map->columns->survey;
    size_t metric_count = metrics_count(&survey->dataset->metrics);
    *db = (struct metric_db){.map = map, .staging = staging};
    find_groups(db, survey);
    bool *is_present = allocate(db->groups.count * metric_count + 1, sizeof *is_present);
    for (size_t i = 0; i < survey->profiles.count; i++) {
        const struct profile *profile = &survey->profiles.items[i].profile;
        for (size_t j = 0; j < profile->metrics.count; j++)
            is_present[db->group_of.items[i] * metric_count + profile->metrics.items[j]] = true;
    }
    for (size_t i = 0; i < db->groups.count; i++) {
        struct metric_db_group *group = &db->groups.items[i];
        bool *has_metric = &is_present[i * metric_count];
        columns_select(map->columns, has_metric);
        group->columns = allocate(metric_count + 1, sizeof *group->columns);
        for (size_t id = 0; id < metric_count; id++)
            group->columns[id] = column_pair_claim(&group->width, map->columns->has_inclusive[id],
                                                   has_metric[id] ? 1 : 0);
    }
    free(is_present);
    metric_db_name_files(&db->file_names, survey, db->group_of.items);
}

void metric_db_free(struct metric_db *db) {
    for (size_t i = 0; i < db->groups.count; i++)
        free(db->groups.items[i].columns);
    array_free(&db->groups);
    array_free(&db->group_of);
    string_list_free(&db->file_names);
}

static void write_group(const struct metric_db *db, size_t which, uint32_t first_id,
                        struct buffer *out) {
    const struct metrics *metrics = &db->map->columns->survey->dataset->metrics;
    const struct metric_db_group *group = &db->groups.items[which];
    for (uint32_t id = 0; id < metrics_count(metrics); id++) {
        const uint32_t *columns = group->columns[id].first;
        for (size_t part = 0; part < SUMMARY_PARTS; part++) {
            if (columns[part] == NO_COLUMN)
                continue;
            char *name = format_string("%s%s", metrics_get(metrics, id)->name, part_suffixes[part]);
            buffer_add_text(out, "    <MetricDB");
            markup_add_number(out, "i", first_id + columns[part]);
            markup_add_text(out, "n", name);
            markup_add_text(out, "t", part_words[part]);
            if (columns[!part] != NO_COLUMN)
                markup_add_number(out, "partner", first_id + columns[!part]);
            markup_add_name(out, "db-glob");
            if (db->groups.count > 1)
                buffer_printf(out, "%zu.", which + 1);
            /* hpcprof states 24, although the header has 32 bytes. */
            buffer_printf(out,
                          "*.metric-db\" db-id=\"%" PRIu32 "\" db-num-metrics=\"%" PRIu32
                          "\" db-header-sz=\"24\"/>\n",
                          columns[part], group->width);
            free(name);
        }
    }
}

void metric_db_write_table(const struct metric_db *db, struct buffer *out) {
    buffer_add_text(out, "  <MetricDBTable>\n");
    uint32_t first_id = 0;
    for (size_t i = 0; i < db->groups.count; i++) {
        write_group(db, i, first_id, out);
        first_id += db->groups.items[i].width;
    }
    buffer_add_text(out, "  </MetricDBTable>\n");
}

struct file_writer {
    struct thread_costs costs;
    struct output *output;
    struct buffer run; /* the bytes from run_start on */
    uint64_t run_start;
};

static bool write_run(struct file_writer *writer, struct error *error) {
    return output_write_at(writer->output, buffer_bytes(&writer->run), writer->run_start, error);
}

/* Makes the run reach from `start` to `end`. Most rows are zeros, and long stretches of them are
 * left as holes in the file. */
static bool reach(struct file_writer *writer, uint64_t start, uint64_t end, struct error *error) {
    uint64_t run_end = writer->run_start + writer->run.count;
    if (start >= run_end + LEAST_HOLE || (start >= run_end && writer->run.count >= LONGEST_RUN)) {
        if (!write_run(writer, error))
            return false;
        writer->run.count = 0;
        writer->run_start = start;
    }
    array_extend(&writer->run, end - writer->run_start);
    return true;
}

static bool write_rows(struct file_writer *writer, const struct metric_db_group *group,
                       size_t row_count, struct error *error) {
    uint64_t row_size = (uint64_t)group->width * sizeof(double);
    writer->run.count = writer->run_start = 0;
    buffer_add_text(&writer->run, "HPCPROF-metricdb__00.10b");
    buffer_add_be32(&writer->run, (uint32_t)row_count);
    buffer_add_be32(&writer->run, group->width);
    for (size_t i = 0; i < writer->costs.list.count; i++) {
        const struct element_cost *cost = &writer->costs.list.items[i];
        uint64_t start = HEADER_SIZE + cost->element * row_size;
        if (!reach(writer, start, start + row_size, error))
            return false;
        uint8_t *row = writer->run.items + (start - writer->run_start);
        for (size_t part = 0; part < SUMMARY_PARTS; part++) {
            uint32_t column = group->columns[cost->metric].first[part];
            if (column != NO_COLUMN)
                store_be64(row + column * sizeof(double), bits_of_double(cost->parts[part]));
        }
    }
    uint64_t size = HEADER_SIZE + row_count * row_size;
    return reach(writer, size - 1, size, error) && write_run(writer, error);
}

static bool write_file(void *argument, void *slot, size_t profile, struct error *error) {
    const struct metric_db *db = argument;
    struct file_writer *writer = slot;
    if (!thread_costs_find(&writer->costs, db->map, profile, false, error))
        return false;
    writer->output = staging_open(db->staging, db->file_names.items[profile], error);
    return writer->output &&
           write_rows(writer, &db->groups.items[db->group_of.items[profile]],
                      db->map->elements->count, error) &&
           output_set_aside(writer->output, error);
}

static bool show_progress(void *argument, void *slot, size_t profile, struct error *error) {
    (void)slot;
    (void)error;
    const struct metric_db *db = argument;
    message_progress(profile + 1, db->file_names.count, "metric-db files");
    return true;
}

static void free_writer(void *slot) {
    struct file_writer *writer = slot;
    thread_costs_free(&writer->costs);
    array_free(&writer->run);
}

bool metric_db_write_files(struct metric_db *db, unsigned jobs, struct error *error) {
    static const struct ordered_work work = {sizeof(struct file_writer), write_file, show_progress,
                                             free_writer};
    /* Each thread holds a file open, and descriptors may be few. */
    return ordered_run_jobs(&work, db, db->file_names.count, MIN(jobs, 32), error);
}
