#include "format/experiment/write/metric_db.h"

#include "base/output.h"
#include "base/workers.h"

enum {
    LEAST_HOLE = 16 * 1024, /* fewer zeros than this are cheaper to write than to skip */
    LONGEST_RUN = 256 * 1024,
};

void metric_db_init(struct metric_db *db, const struct element_map *map, struct staging *staging,
                    struct experiment_writing *writing) {
    const struct profile_index *index = map->columns->index;
    size_t metric_count = metrics_count(&index->dataset->metrics);
    *db = (struct metric_db){.map = map, .staging = staging, .writing = writing};
    bool *is_present = allocate(metric_count + 1, sizeof *is_present);
    for (size_t i = 0; i < index->profiles.count; i++) {
        const struct profile *profile = &index->profiles.items[i].profile;
        for (size_t j = 0; j < profile->metrics.count; j++)
            is_present[profile->metrics.items[j]] = true;
    }
    xml_columns_select(map->columns, is_present);
    for (size_t id = 0; id < metric_count; id++)
        array_push(&db->columns, column_pair_claim(&db->width, map->columns->has_inclusive[id],
                                                   is_present[id] ? 1 : 0));
    free(is_present);
    metric_db_name_files(&db->file_names, index, &writing->warnings);
}

void metric_db_free(struct metric_db *db) {
    array_free(&db->columns);
    string_list_free(&db->file_names);
}

static void add_column(struct buffer *out, const struct metric_db *db, uint32_t metric,
                       enum summary_part part) {
    const struct metrics *metrics = &db->map->columns->index->dataset->metrics;
    const uint32_t *columns = db->columns.items[metric].first;
    char *name = format_string("%s%s", metrics_get(metrics, metric)->name, part_suffixes[part]);
    buffer_add_text(out, "    <MetricDB");
    markup_add_number(out, "i", columns[part]);
    markup_add_text(out, "n", name);
    markup_add_text(out, "t", part_words[part]);
    if (columns[!part] != NO_COLUMN)
        markup_add_number(out, "partner", columns[!part]);
    markup_add_text(out, "db-glob", "*" METRIC_DB_EXTENSION);
    markup_add_number(out, "db-id", columns[part]);
    markup_add_number(out, "db-num-metrics", db->width);
    /* hpcprof states 24, although the header has 32 bytes. */
    buffer_add_text(out, " db-header-sz=\"24\"/>\n");
    free(name);
}

void metric_db_write_table(const struct metric_db *db, struct buffer *out) {
    buffer_add_text(out, "  <MetricDBTable>\n");
    for (uint32_t metric = 0; metric < db->columns.count; metric++) {
        for (enum summary_part part = 0; part < SUMMARY_PARTS; part++) {
            if (db->columns.items[metric].first[part] != NO_COLUMN)
                add_column(out, db, metric, part);
        }
    }
    buffer_add_text(out, "  </MetricDBTable>\n");
}

struct metric_db_writer {
    struct thread_costs costs;
    struct output *output;
    struct buffer run; /* the bytes from run_start on */
    uint64_t run_start;
};

static bool write_run(struct metric_db_writer *writer, struct error *error) {
    return output_write_at(writer->output, buffer_bytes(&writer->run), writer->run_start, error);
}

/* Makes the run reach from `start` to `end`. Most rows are zeros, and long stretches of them are
 * left as holes in the file. */
static bool reach(struct metric_db_writer *writer, uint64_t start, uint64_t end,
                  struct error *error) {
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

static bool write_rows(struct metric_db_writer *writer, const struct metric_db *db,
                       struct error *error) {
    size_t row_count = db->map->elements->count;
    uint64_t row_size = (uint64_t)db->width * sizeof(double);
    writer->run.count = 0;
    writer->run_start = 0;
    buffer_add_text(&writer->run, METRIC_DB_MAGIC);
    array_extend(&writer->run, METRIC_DB_HEADER_SIZE);
    store_be32(writer->run.items + METRIC_DB_ROWS_OFFSET, (uint32_t)row_count);
    store_be32(writer->run.items + METRIC_DB_WIDTH_OFFSET, db->width);
    for (size_t i = 0; i < writer->costs.list.count; i++) {
        const struct element_cost *cost = &writer->costs.list.items[i];
        uint64_t start = METRIC_DB_HEADER_SIZE + cost->element * row_size;
        if (!reach(writer, start, start + row_size, error))
            return false;
        uint8_t *row = writer->run.items + (start - writer->run_start);
        for (size_t part = 0; part < SUMMARY_PARTS; part++) {
            uint32_t column = db->columns.items[cost->metric].first[part];
            if (column != NO_COLUMN)
                store_be64(row + column * sizeof(double), bits_of_double(cost->parts[part]));
        }
    }
    uint64_t size = METRIC_DB_HEADER_SIZE + row_count * row_size;
    return reach(writer, size - 1, size, error) && write_run(writer, error);
}

static bool write_file(void *argument, void *slot, size_t profile, struct error *error) {
    const struct metric_db *db = argument;
    struct metric_db_writer *writer = slot;
    bool is_filler = profile >= db->map->columns->index->profiles.count;
    if (is_filler)
        writer->costs.list.count = 0;
    else if (!thread_costs_find(&writer->costs, db->map, profile, false, error))
        return false;
    writer->output = staging_open(db->staging, db->file_names.items[profile], error);
    return writer->output && write_rows(writer, db, error) &&
           output_set_aside(writer->output, error);
}

static bool show_progress(void *argument, void *slot, size_t profile, struct error *error) {
    (void)slot;
    (void)error;
    const struct metric_db *db = argument;
    db->writing->show_progress(profile + 1, db->file_names.count, "metric-db files");
    return true;
}

static void free_writer(void *slot) {
    struct metric_db_writer *writer = slot;
    thread_costs_free(&writer->costs);
    array_free(&writer->run);
}

bool metric_db_write_files(struct metric_db *db, unsigned jobs, struct error *error) {
    static const struct ordered_work work = {sizeof(struct metric_db_writer), write_file,
                                             show_progress, .free_slot = free_writer};
    /* Each slot that is being filled holds a file open, and descriptors may be few. */
    size_t slots = MIN(2 * (size_t)jobs, 64);
    return ordered_run(&work, db, db->file_names.count, db->writing->workers, slots, error);
}
