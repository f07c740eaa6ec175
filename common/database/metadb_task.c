/* The second and the third step of a task. Both read the part into the tree that the leader chose,
 * and so encode the same blocks: first to take their sizes, and then to write them. */
#include "database/metadb_task.h"

#include "base/file.h"
#include "base/workers.h"
#include "database/metadb_plan.h"
#include "database/metadb_writer.h"

struct part_work {
    struct db_plan plan;
    size_t number;
    const struct db_part *part;
    struct dataset dataset;
    struct metadb_writer writer;
    struct output output;

    /* The step "measure". */
    struct sparse_count_list threads;
    struct cctdb_shares shares;
    struct buffer positions;
    uint64_t output_size;

    /* The step "write". */
    struct shared_span files[DB_FILES];
    struct buffer summary;
};

static bool add_values(struct profile *profile, void *argument, struct error *error) {
    struct part_work *work = argument;
    return metadb_writer_add_values(&work->writer, profile, error);
}

/* The tree comes first, so the part's contexts and metrics get the ids that they have there. */
static bool read_part(struct part_work *work, trace_line_visitor *take_line, struct error *error) {
    const struct db_plan *plan = &work->plan;
    struct metadb_writer *writer = &work->writer;
    char *paths[] = {plan->tree, plan->streams.items[work->number]};
    struct stream_request request = {.paths = {paths, LENGTH(paths)}};
    struct stream_reader *reader = stream_reader_open(&request, &work->dataset, error);
    if (!reader)
        return false;
    struct rewrite_request visitors = {
        .take_line = take_line, .pass_on = add_values, .argument = work, .is_quiet = true};
    bool done = metadb_writer_read(writer, reader, visitors, error);
    stream_reader_close(reader);
    if (done && (writer->db_tree.id_count != plan->id_count ||
                 metrics_count(&work->dataset.metrics) != plan->magnitudes.count))
        return fail(error, "the input has changed since its outline was taken");
    writer->values.earlier_profiles = work->part->earlier_profiles;
    return done && db_columns_assign(&writer->columns, &work->dataset.metrics,
                                     plan->magnitudes.items, plan->statistics, error);
}

static bool count_threads(const struct sparse_blocks *threads, void *argument,
                          struct error *error) {
    (void)error;
    struct part_work *work = argument;
    for (size_t i = 0; i < threads->counts.count; i++)
        array_push(&work->threads, threads->counts.items[i]);
    return true;
}

struct measured_range {
    struct slab slab;
    struct cctdb_shares shares;
};

static bool measure_range(void *shared, void *slot, size_t item, struct error *error) {
    const struct part_work *work = shared;
    struct measured_range *range = slot;
    if (!transposer_load(&work->writer.transposer, item, &range->slab, error))
        return false;
    range->shares.count = 0;
    cctdb_list_shares(&range->slab, &work->writer.columns, &range->shares);
    return true;
}

static bool add_to_measure(struct part_work *work, struct bytes bytes, struct error *error) {
    uint64_t position = work->output_size;
    buffer_add_le64(&work->positions, position);
    work->output_size += bytes.size;
    return output_write_at(&work->output, bytes, position, error);
}

static bool store_range(void *shared, void *slot, size_t item, struct error *error) {
    (void)item;
    struct part_work *work = shared;
    const struct measured_range *range = slot;
    for (size_t i = 0; i < range->shares.count; i++)
        array_push(&work->shares, range->shares.items[i]);
    return add_to_measure(work, buffer_bytes(&range->slab.bytes), error);
}

static void free_range(void *slot) {
    struct measured_range *range = slot;
    slab_free(&range->slab);
    array_free(&range->shares);
}

static bool measure_part(struct part_work *work, struct error *error) {
    static const struct ordered_work ranges = {sizeof(struct measured_range), measure_range,
                                               store_range, free_range, .is_taken_by_maker = true};
    if (!read_part(work, NULL, error))
        return false;
    const struct range_starts *starts = &work->plan.range_starts;
    size_t count = starts->count - 1;
    struct db_encoder encoder = metadb_writer_encoder(&work->writer, starts->items, count, work);
    work->output_size = measure_position_at(count + 1);
    if (!db_encode_threads(&encoder, &work->writer.values, count_threads, error) ||
        !ordered_run(&ranges, work, count, encoder.workers, workers_slots(encoder.workers), error))
        return false;
    struct buffer rest = {0};
    packed_add(&rest, &work->threads);
    packed_add(&rest, &work->shares);
    bool done = add_to_measure(work, buffer_bytes(&rest), error) &&
                output_write_at(&work->output, buffer_bytes(&work->positions), 0, error);
    array_free(&rest);
    return done;
}

static bool write_line(struct bytes line, void *argument, struct error *error) {
    struct part_work *work = argument;
    return shared_span_append(&work->files[DB_TRACE], line, error);
}

static bool write_threads(const struct sparse_blocks *threads, void *argument,
                          struct error *error) {
    struct part_work *work = argument;
    return shared_span_append(&work->files[DB_PROFILE], buffer_bytes(&threads->bytes), error);
}

static bool write_contexts(const struct sparse_blocks *contexts,
                           const struct summary_piece *summary, void *argument,
                           struct error *error) {
    struct part_work *work = argument;
    packed_add(&work->summary, &summary->values);
    packed_add(&work->summary, &summary->contexts);
    return shared_span_append(&work->files[DB_CCT], buffer_bytes(&contexts->bytes), error);
}

/* Takes what another part has in this one's ranges. `bytes` is room to work in. */
static bool fetch_pieces(struct part_work *work, const char *measure, struct buffer *bytes,
                         struct error *error) {
    const struct db_part *part = work->part;
    struct file_slice file;
    if (!file_slice_open(&file, measure, 0, 0, error))
        return false;
    size_t size = measure_position_at((size_t)part->range_count + 1);
    work->positions.count = 0;
    const uint8_t *positions = buffer_claim(&work->positions, size);
    bool done = read_fully_at(file.descriptor, measure, measure_position_at(part->first_range),
                              work->positions.items, size, error);
    for (size_t range = 0; done && range < part->range_count; range++) {
        uint64_t start = load_le64(positions + measure_position_at(range));
        uint64_t end = load_le64(positions + measure_position_at(range + 1));
        bytes->count = 0;
        done = ((start <= end && end <= file.length) || fail(error, "%s: damaged", measure)) &&
               file_slice_append(&file, start, end - start, bytes, error) &&
               transposer_store_piece(&work->writer.transposer, buffer_bytes(bytes), error);
    }
    file_slice_close(&file);
    return done;
}

static bool write_values(struct part_work *work, struct error *error) {
    const struct db_plan *plan = &work->plan;
    const struct db_part *part = work->part;
    struct db_encoder encoder = metadb_writer_encoder(
        &work->writer, plan->range_starts.items + part->first_range, part->range_count, work);
    struct db_encoder without_transposer = encoder;
    without_transposer.transposer = NULL;
    bool done = db_encode_threads(&without_transposer, &work->writer.values, write_threads, error);
    struct buffer bytes = {0};
    for (size_t i = 0; done && part->range_count && i < plan->measures.count; i++)
        done = fetch_pieces(work, plan->measures.items[i], &bytes, error);
    array_free(&bytes);
    return done && db_encode_contexts(&encoder, write_contexts, error);
}

static bool write_part(struct part_work *work, struct error *error) {
    bool done = true;
    for (enum db_file file = DB_PROFILE; done && file <= DB_TRACE; file++) {
        char *path = path_join(work->writer.options->directory, db_file_name(file));
        done = shared_span_open(&work->files[file], path, work->part->spans[file],
                                work->writer.workers, error);
        free(path);
    }
    done = done && read_part(work, write_line, error) && write_values(work, error);
    for (enum db_file file = DB_PROFILE; done && file <= DB_TRACE; file++) {
        done = shared_span_close(&work->files[file], error);
        packed_add(&work->output.pending, &work->files[file].edges);
    }
    return done && output_write(&work->output, buffer_bytes(&work->summary), error);
}

static void free_work(struct part_work *work) {
    for (enum db_file file = DB_PROFILE; file <= DB_TRACE; file++)
        shared_span_free(&work->files[file]);
    array_free(&work->summary);
    array_free(&work->threads);
    array_free(&work->shares);
    array_free(&work->positions);
    output_abandon(&work->output);
    metadb_writer_free(&work->writer);
    dataset_free(&work->dataset);
    db_plan_free(&work->plan);
}

static bool do_step(bool (*step)(struct part_work *, struct error *),
                    const struct metadb_options *options, const char *plan, size_t part,
                    const char *output, struct error *error) {
    struct part_work work = {.number = part};
    dataset_init(&work.dataset);
    metadb_writer_init(&work.writer, &work.dataset, options);
    bool done = db_plan_read(&work.plan, plan, error) &&
                (part < work.plan.parts.count || fail(error, "%s: has no part %zu", plan, part));
    if (done) {
        work.part = &work.plan.parts.items[part];
        done = output_open(&work.output, output, error) && step(&work, error) &&
               output_commit_synced(&work.output, error);
    }
    free_work(&work);
    return done;
}

bool metadb_task_measure(const struct metadb_options *options, const char *plan, size_t part,
                         const char *output, struct error *error) {
    return do_step(measure_part, options, plan, part, output, error);
}

bool metadb_task_write(const struct metadb_options *options, const char *plan, size_t part,
                       const char *output, struct error *error) {
    return do_step(write_part, options, plan, part, output, error);
}
