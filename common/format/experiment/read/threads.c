/* The costs of single threads, from *.metric-db files or from columns of the XML. */
#include "base/file.h"
#include "format/experiment/read/parts.h"

#include <inttypes.h>

bool xml_add_column_costs(struct xml_reader *reader, struct own_cost_finder *finder,
                          const struct cost_columns *columns, struct profile *profile,
                          struct error *error) {
    if (!own_costs_find_in_columns(finder, &reader->contexts, columns->parts, error))
        return fail_in(error, "%s: metric '%s'", reader->database->path,
                       metrics_get(&reader->database->metrics, columns->metric)->name);
    for (size_t i = 0; i < finder->found.count; i++) {
        const struct own_cost *own = &finder->found.items[i];
        uint32_t context =
            own->part == PRUNED_PARTS
                ? reader->contexts.items[own->element].context
                : element_contexts_add_pruned(&reader->contexts, own->element, own->part);
        profile_add_cost(profile, context, columns->metric, own->cost);
    }
    return true;
}

static bool plan_column_thread(struct xml_reader *reader, struct own_cost_finder *finder,
                               const struct column_thread *thread, struct error *error) {
    array_push(&reader->profiles, (struct planned_profile){.identity.rank = thread->rank,
                                                           .identity.thread = thread->thread});
    struct planned_profile *planned = &array_last(&reader->profiles);
    for (size_t i = 0; i < thread->costs.count; i++) {
        const struct cost_columns *columns = &thread->costs.items[i];
        if (!xml_add_column_costs(reader, finder, columns, &planned->values, error))
            return false;
        array_push(&planned->measured,
                   (struct measured_total){columns->metric, own_costs_total(finder)});
    }
    return true;
}

/* A *.metric-db file, mapped. */
struct cost_file {
    struct mapped_file mapping; /* or only its start, as a copy */
    const uint8_t *rows;
    uint32_t width, group;
};

static const struct file_column *any_part(const struct file_costs *costs) {
    return costs->parts[costs->parts[SUMMARY_INCLUSIVE] ? SUMMARY_INCLUSIVE : SUMMARY_EXCLUSIVE];
}

static bool file_has_column(const struct cost_file *file, const struct file_column *column) {
    return column && (column->group == 0 || column->group == file->group);
}

/* `bytes` start a file of `file_size` bytes. */
static bool check_file(const struct xml_document *document, struct cost_file *file,
                       struct bytes bytes, uint64_t file_size, struct error *error) {
    if (bytes.size < METRIC_DB_HEADER_SIZE || !bytes_start_with(bytes, METRIC_DB_MAGIC))
        return fail(error, "cut short, or not a metric-db file of version 00.10");
    uint32_t rows = load_be32(bytes.data + METRIC_DB_ROWS_OFFSET);
    file->width = load_be32(bytes.data + METRIC_DB_WIDTH_OFFSET);
    file->rows = bytes.data + METRIC_DB_HEADER_SIZE;
    bool fits = rows == document->elements.count && document->has_dense_ids;
    bool has_columns = file->width == 0;
    for (size_t i = 0; i < document->file_columns.count; i++) {
        const struct file_column *column = &document->file_columns.items[i];
        if (!file_has_column(file, column))
            continue;
        has_columns = true;
        fits &= column->width == file->width;
    }
    if (!fits || !has_columns)
        return fail(error,
                    "its %" PRIu32 " rows of %" PRIu32 " values are not those of " EXPERIMENT_FILE,
                    rows, file->width);
    uint64_t size = file_size - METRIC_DB_HEADER_SIZE;
    uint64_t values = (uint64_t)rows * file->width;
    if (size / sizeof(double) < values)
        return fail(error, "the file is cut short");
    return size == values * sizeof(double) || fail(error, "bytes follow its last row");
}

static bool open_file(const struct xml_reader *reader, const struct thread_file *place,
                      struct cost_file *file, struct error *error) {
    *file = (struct cost_file){.group = place->identity.group};
    if (!file_map(place->path, &file->mapping, error))
        return false;
    struct cursor cursor = cursor_over(file->mapping.bytes);
    cursor_take(&cursor, place->offset, 1);
    struct bytes bytes =
        cursor_take(&cursor, place->length ? place->length : cursor_left(&cursor), 1);
    if (check_file(&reader->document, file, bytes, bytes.size, error))
        return true;
    file_unmap(&file->mapping);
    return fail_in(error, "%s", place->path);
}

/* Only the header and the root's row, which is much quicker than to map the file. */
static bool open_root_row(const struct xml_reader *reader, const struct thread_file *place,
                          struct cost_file *file, struct error *error) {
    *file = (struct cost_file){.group = place->identity.group};
    struct file_slice slice;
    if (!file_slice_open(&slice, place->path, place->offset, place->length, error))
        return false;
    uint64_t widest = 0;
    for (size_t i = 0; i < reader->document.file_columns.count; i++)
        widest = MAX(widest, reader->document.file_columns.items[i].width);
    uint64_t wanted = METRIC_DB_HEADER_SIZE + widest * sizeof(double);
    struct buffer *start = &file->mapping.copy;
    bool done = file_slice_append(&slice, 0, wanted, start, error) &&
                (check_file(&reader->document, file, buffer_bytes(start), slice.length, error) ||
                 fail_in(error, "%s", place->path));
    file_slice_close(&slice);
    if (!done)
        file_unmap(&file->mapping);
    return done;
}

/* Costs of both signs may cancel, and a detached frame adds nothing to its parent. */
static struct cost_matrix matrix_of(const struct xml_document *document,
                                    const struct cost_file *file, const struct file_costs *costs) {
    struct cost_matrix matrix = {.stride = file->width * sizeof(double),
                                 .is_sparse = !document->has_negative_values &&
                                              !document->has_detached_frames};
    for (size_t part = 0; part < SUMMARY_PARTS; part++) {
        if (file_has_column(file, costs->parts[part]))
            matrix.parts[part] = file->rows + costs->parts[part]->position * sizeof(double);
    }
    return matrix;
}

static bool find_totals(const struct xml_reader *reader, struct own_cost_finder *finder,
                        const struct cost_file *file, struct planned_profile *planned,
                        struct error *error) {
    for (size_t i = 0; i < reader->metrics.in_files.count; i++) {
        const struct file_costs *costs = &reader->metrics.in_files.items[i];
        if (!file_has_column(file, any_part(costs)))
            continue;
        struct cost_matrix matrix = matrix_of(&reader->document, file, costs);
        const uint8_t *root = matrix.parts[SUMMARY_INCLUSIVE];
        if (!root && !own_costs_find(finder, &reader->contexts, &matrix, error))
            return false;
        double total = root ? double_of_bits(load_be64(root)) : own_costs_total(finder);
        if (!cost_is_valid(total))
            return fail(error, "damaged: a total is out of range");
        array_push(&planned->measured, (struct measured_total){costs->metric, total});
    }
    return true;
}

/* Our files have the columns of all groups, and once they are joined only their costs tell whose
 * they are. */
static void keep_own_group(const struct xml_reader *reader, struct planned_profile *planned) {
    const struct xml_metric *metrics = reader->metrics.list.items;
    struct measured_total *measured = planned->measured.items;
    uint32_t group = planned->identity.group;
    bool has_several = false;
    for (size_t i = 0; i < planned->measured.count; i++) {
        has_several |= metrics[measured[i].metric].group != metrics[measured[0].metric].group;
        if (measured[i].total != 0 && metrics[measured[i].metric].group)
            group = metrics[measured[i].metric].group;
    }
    size_t kept = 0;
    for (size_t i = 0; i < planned->measured.count; i++) {
        uint32_t own = metrics[measured[i].metric].group;
        if (!has_several || own == 0 || own == group || measured[i].total != 0)
            measured[kept++] = measured[i];
    }
    planned->measured.count = kept;
}

static bool root_has_totals(const struct xml_reader *reader) {
    bool has_totals = true;
    for (size_t i = 0; i < reader->metrics.in_files.count; i++)
        has_totals &= reader->metrics.in_files.items[i].parts[SUMMARY_INCLUSIVE] != NULL;
    return has_totals;
}

static bool plan_file(struct xml_reader *reader, struct own_cost_finder *finder,
                      const struct thread_file *place, struct error *error) {
    struct cost_file file;
    bool is_open = root_has_totals(reader) ? open_root_row(reader, place, &file, error)
                                           : open_file(reader, place, &file, error);
    if (!is_open)
        return false;
    array_push(&reader->profiles, (struct planned_profile){place->identity, .costs = place});
    struct planned_profile *planned = &array_last(&reader->profiles);
    bool done = find_totals(reader, finder, &file, planned, error);
    file_unmap(&file.mapping);
    keep_own_group(reader, planned);
    return done || fail_in(error, "%s", place->path);
}

/* Where there are files too, the columns only show what was pruned. */
static void forget_profiles(struct xml_reader *reader) {
    for (size_t i = 0; i < reader->profiles.count; i++)
        planned_profile_free(&reader->profiles.items[i]);
    reader->profiles.count = 0;
}

bool xml_plan_threads(struct xml_reader *reader, struct error *error) {
    struct own_cost_finder finder = {0};
    bool done = true;
    for (size_t i = 0; done && i < reader->metrics.threads.count; i++)
        done = plan_column_thread(reader, &finder, &reader->metrics.threads.items[i], error);
    if (reader->files.costs.count)
        forget_profiles(reader);
    for (size_t i = 0; done && i < reader->files.costs.count; i++)
        done = plan_file(reader, &finder, &reader->files.costs.items[i], error);
    own_cost_finder_free(&finder);
    return done;
}

/* A file can lack only what the XML lacks too, though rounding may call it another part. 0 if the
 * XML lacks nothing there. */
static uint32_t pruned_context(const struct element_context *element, enum pruned_part part) {
    uint32_t context = element->pruned[part];
    for (size_t other = 0; !context && other < PRUNED_PARTS; other++)
        context = element->pruned[other];
    return context;
}

static bool add_file_costs(const struct xml_reader *reader, const struct own_cost_finder *finder,
                           uint32_t metric, struct profile *profile, struct error *error) {
    for (size_t i = 0; i < finder->found.count; i++) {
        const struct own_cost *own = &finder->found.items[i];
        const struct element_context *element = &reader->contexts.items[own->element];
        bool is_pruned = own->part != PRUNED_PARTS;
        uint32_t context = is_pruned ? pruned_context(element, own->part) : element->context;
        if (is_pruned && !context)
            return fail(error, "damaged: element %" PRIu32 " costs more than what lies inside it",
                        own->element + 1);
        profile_add_cost(profile, context, metric, own->cost);
    }
    return true;
}

bool xml_read_thread(const struct xml_reader *reader, const struct planned_profile *planned,
                     struct xml_workspace *workspace, struct profile *profile,
                     struct error *error) {
    for (size_t i = 0; i < planned->values.values.count; i++)
        array_push(&profile->values, planned->values.values.items[i]);
    if (!planned->costs)
        return true;
    struct cost_file file;
    if (!open_file(reader, planned->costs, &file, error))
        return false;
    bool done = true;
    for (size_t i = 0; done && i < reader->metrics.in_files.count; i++) {
        const struct file_costs *costs = &reader->metrics.in_files.items[i];
        struct cost_matrix matrix = matrix_of(&reader->document, &file, costs);
        done = own_costs_find(&workspace->finder, &reader->contexts, &matrix, error) &&
               add_file_costs(reader, &workspace->finder, costs->metric, profile, error);
    }
    file_unmap(&file.mapping);
    return done || fail_in(error, "%s", planned->costs->path);
}
