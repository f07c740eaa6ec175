#include "format/metadb/tracedb.h"

#include "base/file.h"
#include "cct/cct.h"
#include "format/metadb/container.h"

enum {
    /* hpcviewer maps the file in pages of whole records, so none may lie across their ends. */
    FIRST_RECORD = 4 * sizeof(struct trace_record),
};

_Static_assert(sizeof(struct trace_record) == TRACE_SAMPLE_SIZE &&
                   offsetof(struct trace_record, context) == TRACE_SAMPLE_CONTEXT_AT,
               "records are converted in place");

bool tracedb_read(const struct trace_source *trace, uint64_t first, size_t most,
                  struct trace_part *part, struct error *error) {
    struct file_slice file;
    if (!file_slice_open(&file, trace->path, trace->offset, trace->length, error))
        return false;
    part->total = file.length / TRACE_SAMPLE_SIZE;
    part->is_cut = file.length % TRACE_SAMPLE_SIZE != 0;
    part->room.count = 0;
    bool done =
        file_slice_append(&file, first * TRACE_SAMPLE_SIZE,
                          most ? most * TRACE_SAMPLE_SIZE : file.length, &part->room, error);
    file_slice_close(&file);
    part->records = (void *)part->room.items;
    part->count = part->room.count / TRACE_SAMPLE_SIZE;
    part->is_swapped = BYTE_ORDER != LITTLE_ENDIAN;
    return done;
}

/* Gives a position from 1 on before which no idle record follows another, or else `count`. Of two
 * neighbours one is at an odd position, so only those are looked at. */
static size_t first_idle_pair(const struct trace_record *records, size_t count) {
#pragma GCC unroll 4
    for (size_t i = 1; i < count; i += 2) {
        if (__builtin_expect(records[i].context == CCT_ROOT, false) &&
            (records[i - 1].context == CCT_ROOT ||
             (i + 1 < count && records[i + 1].context == CCT_ROOT)))
            return i;
    }
    return count;
}

void tracedb_join_idle(struct trace_part *trace) {
    struct trace_record *records = trace->records;
    size_t count = trace->count;
    size_t kept = first_idle_pair(records, count);
    for (size_t i = kept; i < count; i++) {
        if (records[i].context != CCT_ROOT || records[kept - 1].context != CCT_ROOT)
            records[kept++] = records[i];
    }
    trace->count = kept;
}

struct bytes tracedb_encode(struct trace_part *trace) {
    for (size_t i = 0; BYTE_ORDER != LITTLE_ENDIAN && i < trace->count; i++)
        trace->records[i] = trace_record_load(&trace->records[i], true);
    return (struct bytes){(const uint8_t *)trace->records, trace->count * sizeof *trace->records};
}

void tracedb_init(struct tracedb *tracedb, const char *directory, struct workers *workers) {
    *tracedb = (struct tracedb){.path = path_join(directory, db_file_name(DB_TRACE)),
                                .writer = {.output = &tracedb->output, .workers = workers},
                                .end = FIRST_RECORD,
                                .first_time = UINT64_MAX};
}

static uint32_t number_run(struct tracedb *tracedb, const struct profile *profile) {
    uint64_t run = hash_bytes(bytes_of_string(profile_string(profile, PROFILE_RUN)), 0);
    uint64_t key = hash_bytes(bytes_of_string(profile_string(profile, PROFILE_GROUP)), run);
    return id_map_number(&tracedb->runs, key, NULL);
}

void tracedb_place(struct tracedb *tracedb, const struct profile *profile, uint64_t size) {
    struct tracedb_line line = {.run = number_run(tracedb, profile),
                                .rank = profile->rank,
                                .thread = profile->thread,
                                .profile =
                                    (uint32_t)tracedb->lines.count + 1, /* 0 is the summary */
                                .start = tracedb->end,
                                .end = tracedb->end + size};
    array_push(&tracedb->lines, line);
    tracedb->end = line.end;
    if (size) {
        tracedb->first_time = MIN(tracedb->first_time, profile->trace.start);
        tracedb->last_time = MAX(tracedb->last_time, profile->trace.end);
    }
}

bool tracedb_write(struct tracedb *tracedb, struct bytes lines, struct error *error) {
    if (lines.size && !tracedb->output.path &&
        !output_open_replacing(&tracedb->output, tracedb->path, error))
        return false;
    return chunk_writer_put(&tracedb->writer, lines, tracedb->end, error);
}

static int compare_lines(const void *left, const void *right) {
    const struct tracedb_line *a = left;
    const struct tracedb_line *b = right;
    if (a->run != b->run)
        return COMPARE(a->run, b->run);
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return COMPARE(a->profile, b->profile);
}

static struct db_section add_headers(struct tracedb *tracedb, struct buffer *headers) {
    size_t count = tracedb->lines.count;
    struct db_section section = {db_align(tracedb->end, DB_WORD),
                                 TRACES_HEADER_SIZE + count * TRACE_LINE_SIZE};
    uint8_t *header = db_add_record(headers, TRACES_HEADER_SIZE);
    db_store_table(header, section.position + TRACES_HEADER_SIZE, count, TRACE_LINE_SIZE);
    store_le64(header + TRACES_FIRST_TIME_AT, tracedb->first_time);
    store_le64(header + TRACES_LAST_TIME_AT, tracedb->last_time);
    array_sort(&tracedb->lines, compare_lines);
    for (size_t i = 0; i < count; i++) {
        const struct tracedb_line *line = &tracedb->lines.items[i];
        uint8_t *record = db_add_record(headers, TRACE_LINE_SIZE);
        store_le32(record + TRACE_LINE_PROFILE_AT, line->profile);
        store_le64(record + TRACE_LINE_START_AT, line->start);
        store_le64(record + TRACE_LINE_END_AT, line->end);
    }
    return section;
}

bool tracedb_finish(struct tracedb *tracedb, struct error *error) {
    if (!tracedb->output.path)
        return true;
    struct chunk_writer *writer = &tracedb->writer;
    struct buffer end = {0};
    struct db_section section = add_headers(tracedb, &end);
    buffer_add(&end, db_footer(DB_TRACE).data, DB_FOOTER_SIZE);
    uint8_t header[FIRST_RECORD] = {0};
    db_store_header(header, DB_TRACE, &section);
    bool done = chunk_writer_put(writer, buffer_bytes(&end), section.position, error) &&
                chunk_writer_put(writer, (struct bytes){header, sizeof header}, 0, error) &&
                chunk_writer_flush(writer, error) && output_set_aside(&tracedb->output, error);
    array_free(&end);
    return done;
}

bool tracedb_commit(struct tracedb *tracedb, struct error *error) {
    return !tracedb->output.path || output_commit(&tracedb->output, error);
}

void tracedb_free(struct tracedb *tracedb) {
    chunk_writer_free(&tracedb->writer);
    output_abandon(&tracedb->output);
    free(tracedb->path);
    array_free(&tracedb->lines);
    id_map_free(&tracedb->runs);
}
