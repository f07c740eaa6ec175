#include "database/metadb_leader.h"

#include "base/file.h"
#include "stream/writer.h"

void metadb_leader_init(struct metadb_leader *leader, const struct metadb_options *options) {
    *leader = (struct metadb_leader){.is_seen = true};
    dataset_init(&leader->dataset);
    metadb_writer_init(&leader->writer, &leader->dataset, options);
    leader->next_part.spans[DB_TRACE].start = leader->writer.tracedb.end;
}

void metadb_leader_free(struct metadb_leader *leader) {
    metadb_writer_free(&leader->writer);
    output_abandon(&leader->profiles);
    output_abandon(&leader->contexts);
    cctdb_sizes_free(&leader->sizes);
    db_plan_free(&leader->plan);
    dataset_free(&leader->dataset);
}

static void take_totals(struct metadb_leader *leader, const struct part_totals *parts) {
    struct metadb_writer *writer = &leader->writer;
    struct db_totals *totals = &writer->values.totals;
    array_extend(&totals->value_counts, cct_size(&writer->db_tree.nodes));
    array_extend(&totals->magnitudes, metrics_count(&writer->dataset->metrics));
    totals->column_count = parts->column_count;
    for (size_t i = 0; i < parts->magnitudes.count; i++)
        totals->magnitudes.items[i] = parts->magnitudes.items[i];
    for (size_t i = 0; i < parts->value_counts.count; i++)
        totals->value_counts.items[writer->db_tree.contexts.items[i].node] +=
            parts->value_counts.items[i];
    leader->is_seen = !parts->misses_directory;
    struct db_part *part = &leader->next_part;
    for (size_t i = 0; i < parts->parts.count; i++) {
        part->spans[DB_TRACE].end = part->spans[DB_TRACE].start + parts->parts.items[i].trace_size;
        array_push(&leader->plan.parts, *part);
        part->spans[DB_TRACE].start = part->spans[DB_TRACE].end;
        part->earlier_profiles += (uint32_t)parts->parts.items[i].profile_count;
    }
}

static bool add_outlined(struct profile *profile, void *argument, struct error *error) {
    struct metadb_writer *writer = argument;
    tracedb_place(&writer->tracedb, profile, profile->trace.length);
    return metadb_writer_add_thread(writer, profile, error);
}

static bool read_outlines(struct metadb_leader *leader, char *path, struct error *error) {
    struct stream_request request = {.paths = {&path, 1},
                                     .skips_summaries = true,
                                     .needs_whole = true,
                                     .takes_parts = leader->writer.options->partial.takes_parts};
    struct stream_reader *reader = stream_reader_open(&request, &leader->dataset, error);
    if (!reader)
        return false;
    struct rewrite_request visitors = {.pass_on = add_outlined, .argument = &leader->writer};
    bool done = metadb_writer_read(&leader->writer, reader, visitors, error);
    stream_reader_close(reader);
    return done;
}

/* Without the measurements, or a task would take its own shard for a second copy. */
static bool write_tree(const struct dataset *dataset, const char *path, struct error *error) {
    struct dataset bare = *dataset;
    bare.measurements.count = bare.part_totals.parts.count = 0;
    struct stream_writer *writer =
        stream_writer_open(&(struct stream_output){.path = path}, &bare, &dataset->tree,
                           dataset->stages & ~(unsigned)STAGE_SUMMARIZE, error);
    return writer && stream_writer_close(writer, error);
}

bool metadb_leader_agree(struct metadb_leader *leader, const struct string_list *streams,
                         char *outlines, const char *tree, struct error *error) {
    struct metadb_writer *writer = &leader->writer;
    struct db_plan *plan = &leader->plan;
    if (!read_outlines(leader, outlines, error))
        return false;
    take_totals(leader, &leader->dataset.part_totals);
    if (plan->parts.count != streams->count)
        return fail(error, "%zu parts have %zu outlines", streams->count, plan->parts.count);
    if (!leader->is_seen)
        return true;
    if (!metadb_writer_choose_columns(writer, error))
        return false;
    struct db_totals *totals = &writer->values.totals;
    plan->tree = copy_string(tree);
    plan->id_count = writer->db_tree.id_count;
    plan->statistics = writer->columns.statistics;
    for (size_t metric = 0; metric < totals->magnitudes.count; metric++)
        array_push(&plan->magnitudes, totals->magnitudes.items[metric]);
    db_totals_cut_ranges(totals, &writer->db_tree, &plan->range_starts);
    for (size_t i = 0; i < streams->count; i++)
        string_list_add(&plan->streams, streams->items[i]);
    return write_tree(&leader->dataset, tree, error);
}

/* Gives the part its span of profile.db, and counts its shares of cct.db. */
static bool take_sizes(struct metadb_leader *leader, size_t number, struct cursor *cursor) {
    struct profiledb *profiledb = &leader->writer.profiledb;
    struct db_part *parts = leader->plan.parts.items;
    bool is_last = number + 1 == leader->plan.parts.count;
    size_t end = is_last ? leader->writer.tuples.offsets.count : parts[number + 1].earlier_profiles;
    struct sparse_count_list threads = {0};
    struct cctdb_shares shares = {0};
    packed_take(cursor, &threads);
    packed_take(cursor, &shares);
    bool fits =
        profiledb->threads + threads.count == end && cctdb_sizes_add(&leader->sizes, &shares);
    if (fits) {
        parts[number].spans[DB_PROFILE].start = profiledb->file.end;
        profiledb_place_threads(profiledb, &threads);
        parts[number].spans[DB_PROFILE].end = profiledb->file.end;
    }
    array_free(&threads);
    array_free(&shares);
    return fits;
}

static bool read_measure(struct metadb_leader *leader, size_t number, struct buffer *bytes,
                         struct error *error) {
    const char *path = leader->plan.measures.items[number];
    uint64_t position_at = measure_position_at(leader->plan.range_starts.count - 1);
    if (!file_read_slice(path, position_at, sizeof(uint64_t), bytes, error) ||
        !file_read_slice(path, load_le64(bytes->items), 0, bytes, error))
        return false;
    struct cursor cursor = cursor_over(buffer_bytes(bytes));
    if (!take_sizes(leader, number, &cursor))
        return fail(error, "%s: does not fit the outlines", path);
    return packed_check_end(&cursor, path, error);
}

static uint64_t range_size(const struct metadb_leader *leader, size_t range) {
    const uint32_t *starts = leader->plan.range_starts.items;
    uint64_t size = 0;
    for (uint32_t id = starts[range]; id < starts[range + 1]; id++)
        size += sparse_block_size(DB_CCT, leader->sizes.counts.items[id]);
    return size;
}

/* Each part gets consecutive ranges, and about as much of cct.db as any other. */
static void deal_ranges(struct metadb_leader *leader) {
    struct db_plan *plan = &leader->plan;
    uint32_t range_count = (uint32_t)plan->range_starts.count - 1;
    uint64_t start = leader->writer.cctdb.file.end;
    uint64_t total = 0;
    for (uint32_t range = 0; range < range_count; range++)
        total += range_size(leader, range);
    uint64_t dealt = 0;
    uint32_t range = 0;
    for (size_t i = 0; i < plan->parts.count; i++) {
        struct db_part *part = &plan->parts.items[i];
        uint64_t due = (total / plan->parts.count + 1) * (i + 1);
        part->first_range = range;
        part->spans[DB_CCT].start = start + dealt;
        while (range < range_count && dealt < due)
            dealt += range_size(leader, range++);
        part->range_count = range - part->first_range;
        part->spans[DB_CCT].end = start + dealt;
    }
}

static bool has_traces(const struct metadb_leader *leader) {
    const struct db_part *first = &leader->plan.parts.items[0];
    return leader->writer.tracedb.end > first->spans[DB_TRACE].start;
}

/* The files that the tasks and the leader write are those up to this one. */
static enum db_file last_file(const struct metadb_leader *leader) {
    return has_traces(leader) ? DB_TRACE : DB_CCT;
}

bool metadb_leader_settle(struct metadb_leader *leader, const struct string_list *measures,
                          struct error *error) {
    struct metadb_writer *writer = &leader->writer;
    profiledb_init(&writer->profiledb, &writer->tuples, &leader->profiles, writer->workers);
    cctdb_init(&writer->cctdb, writer->db_tree.id_count, &leader->contexts, writer->workers);
    array_extend(&leader->sizes.counts, writer->db_tree.id_count);
    struct buffer bytes = {0};
    bool done = true;
    for (size_t i = 0; done && i < measures->count; i++) {
        string_list_add(&leader->plan.measures, measures->items[i]);
        done = read_measure(leader, i, &bytes, error);
    }
    array_free(&bytes);
    deal_ranges(leader);
    for (enum db_file file = DB_PROFILE; done && file <= last_file(leader); file++) {
        char *path = path_join(writer->options->directory, db_file_name(file));
        done = output_whole_file(path, (struct bytes){0}, error);
        free(path);
    }
    return done;
}

static struct output *output_of(struct metadb_leader *leader, enum db_file file) {
    if (file == DB_TRACE)
        return &leader->writer.tracedb.output;
    return file == DB_PROFILE ? &leader->profiles : &leader->contexts;
}

static bool write_result(struct metadb_leader *leader, const struct db_part *part,
                         struct cursor *cursor, struct error *error) {
    struct buffer edges = {0};
    struct summary_piece summary = {0};
    bool done = true;
    for (enum db_file file = DB_PROFILE; done && file <= DB_TRACE; file++) {
        packed_take(cursor, &edges);
        done = span_write_edges(part->spans[file], buffer_bytes(&edges), output_of(leader, file),
                                error);
    }
    for (uint32_t range = 0; done && range < part->range_count; range++) {
        packed_take(cursor, &summary.values);
        packed_take(cursor, &summary.contexts);
        done = profiledb_write_summary(&leader->writer.profiledb, &summary, error);
    }
    summary_piece_free(&summary);
    array_free(&edges);
    return done;
}

/* The files are opened only now, so that NFS drops what this node has cached of them. */
static bool complete_values(struct metadb_writer *writer, struct error *error) {
    struct metadb_leader *leader = (struct metadb_leader *)writer;
    bool done = true;
    for (enum db_file file = DB_PROFILE; done && file <= last_file(leader); file++) {
        char *path = path_join(writer->options->directory, db_file_name(file));
        done = output_open_shared(output_of(leader, file), path, error);
        free(path);
    }
    struct buffer bytes = {0};
    for (size_t i = 0; done && i < leader->results->count; i++) {
        const char *path = leader->results->items[i];
        done = file_read(path, &bytes, error);
        struct cursor cursor = cursor_over(buffer_bytes(&bytes));
        done = done && write_result(leader, &leader->plan.parts.items[i], &cursor, error) &&
               packed_check_end(&cursor, path, error);
    }
    array_free(&bytes);
    return done && cctdb_place(&writer->cctdb, &leader->sizes.counts, error);
}

bool metadb_leader_finish(struct metadb_leader *leader, const struct string_list *results,
                          struct error *error) {
    leader->results = results;
    return metadb_writer_write(&leader->writer, complete_values, error) &&
           staging_commit(&leader->writer.staging, error);
}
