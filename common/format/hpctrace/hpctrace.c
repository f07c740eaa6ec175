#include "format/hpctrace/hpctrace.h"

#include "base/file.h"
#include "base/message.h"
#include "base/text.h"

#include <inttypes.h>

#define MAGIC_01_00 "HPCRUN-trace______01.00b"
#define MAGIC_01_01 "HPCRUN-trace______01.01b"

/* Before 2020 a big-endian host put the first flag in the last bit. */
#define FLAG_DATA_CENTRIC (UINT64_C(1) | UINT64_C(1) << 63)
#define FLAG_CALL_TRACE UINT64_C(4)

enum {
    NAME_SIZE = 18,
    MAGIC_SIZE = 24,
    RECORD_SIZE = 12,
    DATA_CENTRIC_RECORD_SIZE = 16,
    SLOTS_PER_LINK = 8,          /* so few collisions that the branch on them is predicted */
    MOST_SPARSE_SLOTS = 1 << 17, /* beyond the caches that gains nothing */
};

_Static_assert(sizeof(struct trace_record) == RECORD_SIZE, "records are converted in place");

bool trace_time_is_microseconds(const struct profile *profile, uint64_t time) {
    const char *format = profile_string(profile, PROFILE_FORMAT);
    return time < LEAST_CERTAIN_NANOSECONDS &&
           profile->trace_slice.encoding != TRACE_ENCODING_TRACEDB &&
           (!text_starts_with(format, "hpcrun ") || text_starts_with(format, "hpcrun 02."));
}

static bool could_begin(struct bytes file, const char *magic) {
    return memcmp(file.data, magic, MIN(file.size, MAGIC_SIZE)) == 0;
}

static bool read_header(struct trace *trace, const char *path, struct error *error) {
    struct bytes file = buffer_bytes(&trace->file);
    bool has_flags = could_begin(file, MAGIC_01_01);
    if (!has_flags && !could_begin(file, MAGIC_01_00)) {
        bool is_trace = file.size > NAME_SIZE && memcmp(file.data, MAGIC_01_01, NAME_SIZE) == 0;
        return fail(error, "%s: %s", path,
                    is_trace ? "a trace of a version other than 01.00 and 01.01" : "not a trace");
    }
    trace->header_size = has_flags ? HPCTRACE_HEADER_SIZE : MAGIC_SIZE;
    trace->is_cut = file.size < trace->header_size;
    if (trace->is_cut)
        return true;
    uint64_t flags = has_flags ? load_be64(file.data + MAGIC_SIZE) : 0;
    trace->is_call_trace = flags & FLAG_CALL_TRACE;
    trace->record_size = flags & FLAG_DATA_CENTRIC ? DATA_CENTRIC_RECORD_SIZE : RECORD_SIZE;
    trace->count = (file.size - trace->header_size) / trace->record_size;
    trace->is_cut = (file.size - trace->header_size) % trace->record_size != 0;
    return true;
}

/* Gives every file the layout that is written. A data-centric record ends with a position in its
 * own profile's metric table, which means nothing after merging. */
static void normalize_layout(struct trace *trace) {
    size_t size = trace->count * RECORD_SIZE;
    array_reserve(&trace->file, HPCTRACE_HEADER_SIZE + size);
    uint8_t *records = trace->file.items + HPCTRACE_HEADER_SIZE;
    if (trace->count && trace->header_size != HPCTRACE_HEADER_SIZE)
        memmove(records, trace->file.items + trace->header_size, size);
    for (size_t i = 0; trace->record_size != RECORD_SIZE && i < trace->count; i++)
        memmove(records + i * RECORD_SIZE, records + i * trace->record_size, RECORD_SIZE);
    trace->records = (void *)records;
}

/* A line of trace.db has the same records in the other byte order, and no header. */
static void convert_tracedb_line(struct trace *trace) {
    trace->header_size = 0;
    trace->record_size = RECORD_SIZE;
    trace->count = trace->file.count / RECORD_SIZE;
    trace->is_cut = trace->file.count % RECORD_SIZE != 0;
    struct trace_record *records = (void *)trace->file.items;
    for (size_t i = 0; i < trace->count; i++)
        records[i] = (struct trace_record){htobe64(le64toh(records[i].time)),
                                           htobe32(le32toh(records[i].context))};
}

/* Leaves the header and the wanted records in the buffer, as if they were the whole file. */
static bool read_part(struct trace *trace, const struct trace_slice *slice, const char *path,
                      struct error *error) {
    struct file_slice file;
    if (!file_slice_open(&file, path, slice->offset, slice->length, error))
        return false;
    bool done = true;
    trace->file.count = trace->header_size = 0;
    trace->record_size = RECORD_SIZE;
    if (slice->encoding == TRACE_ENCODING_HPCTRACE)
        done = file_slice_append(&file, 0, HPCTRACE_HEADER_SIZE, &trace->file, error) &&
               read_header(trace, path, error);
    trace->file.count = MIN(trace->file.count, trace->header_size);
    uint64_t start = trace->header_size + trace->first_record * trace->record_size;
    uint64_t size = trace->most_records ? trace->most_records * trace->record_size : file.length;
    trace->has_more = start + size < file.length;
    done = done && file_slice_append(&file, start, size, &trace->file, error);
    file_slice_close(&file);
    return done;
}

bool trace_load(struct trace *trace, const struct profile *profile, struct error *error) {
    const char *path = profile->strings[PROFILE_TRACE];
    trace->count = trace->unknown_count = trace->is_used.count = 0;
    trace->is_call_trace = trace->was_in_microseconds = trace->has_more = false;
    if (!path)
        return true;
    const struct trace_slice *slice = &profile->trace_slice;
    if (!read_part(trace, slice, path, error))
        return false;
    if (slice->encoding == TRACE_ENCODING_TRACEDB)
        convert_tracedb_line(trace);
    else if (!read_header(trace, path, error))
        return false;
    normalize_layout(trace);
    return true;
}

/* One to one, so that equal hashes mean equal ids. */
static inline uint32_t hash_id(uint32_t id) {
    uint32_t mixed = id * 0x9e3779b1U;
    return mixed ^ mixed >> 16;
}

static inline struct hash_slot *find_link(const struct hash_index *links, uint32_t id) {
    uint32_t hash = hash_id(id);
    struct hash_slot *slot = hash_index_home(links, hash);
    while (slot->hash != hash && slot->id)
        slot = hash_index_next(links, slot);
    return slot;
}

/* A slot holds its context plus one, so an empty one stands for TRACE_UNKNOWN. */
static bool index_links(struct trace *trace, const struct profile *profile, struct error *error) {
    struct hash_index *links = &trace->links;
    hash_index_clear(links);
    size_t count = profile->trace_links.count;
    while (links->size <= MAX(MIN(SLOTS_PER_LINK * count, MOST_SPARSE_SLOTS), 2 * count))
        hash_index_grow(links);
    for (size_t i = 0; i < count; i++) {
        struct trace_link link = profile->trace_links.items[i];
        struct hash_slot *slot = find_link(links, link.id);
        if (slot->id && slot->id != link.context + 1)
            return fail(error, "%s: its profile gives the id %u two contexts",
                        profile->strings[PROFILE_TRACE], link.id);
        hash_index_fill(links, slot, hash_id(link.id), link.context + 1);
    }
    array_extend(&trace->is_used, links->size);
    return true;
}

/* The inner loop. Returns whether the times are in order. */
static bool translate_records(struct trace *trace) {
    const struct hash_index links = trace->links;
    bool *is_used = trace->is_used.items;
    struct trace_record *end = trace->records + trace->count;
    uint64_t previous = 0;
    size_t backward_steps = 0;
    size_t unknown_count = 0;
    for (struct trace_record *record = trace->records; record < end; record++) {
        uint64_t time = be64toh(record->time);
        const struct hash_slot *slot = find_link(&links, be32toh(record->context));
        uint32_t found = slot->id;
        *record = (struct trace_record){time, found - 1};
        is_used[slot - links.slots] = true;
        unknown_count += found == 0;
        backward_steps += time < previous;
        previous = time;
    }
    trace->unknown_count = unknown_count;
    return backward_steps == 0;
}

/* Merges two adjacent sorted runs. Only the overlap moves, which is short in real traces. */
static void merge_runs(struct trace_record *start, struct trace_record *middle,
                       const struct trace_record *end, struct trace_record *scratch) {
    struct trace_record *to = middle;
    while (to > start && to[-1].time > middle->time)
        to--;
    const struct trace_record *left = scratch;
    const struct trace_record *left_end = scratch + (middle - to);
    memcpy(scratch, to, (size_t)(middle - to) * sizeof *to);
    while (left < left_end)
        *to++ = middle < end && middle->time < left->time ? *middle++ : *left++;
}

/* Stable, which qsort is not. */
static void sort_records(struct trace_record *records, size_t count) {
    struct trace_record *scratch = reallocate(NULL, count, sizeof *scratch);
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t start = 0; start + width < count; start += 2 * width)
            merge_runs(records + start, records + start + width,
                       records + MIN(start + 2 * width, count), scratch);
    }
    free(scratch);
}

static bool convert_to_nanoseconds(struct trace *trace, const struct profile *profile,
                                   struct error *error) {
    uint64_t last = trace->records[trace->count - 1].time;
    trace->was_in_microseconds = trace_time_is_microseconds(profile, last);
    /* Viewers read times as signed numbers. */
    if (last > (trace->was_in_microseconds ? INT64_MAX / 1000 : INT64_MAX))
        return fail(error, "%s: damaged: it has a time after the year 2262",
                    profile->strings[PROFILE_TRACE]);
    size_t count = trace->was_in_microseconds ? trace->count : 0;
    for (struct trace_record *record = trace->records; count > 0; count--, record++)
        record->time *= 1000;
    return true;
}

/* A cut between two records shows only against the last time that the profile gives. */
static void warn_of_losses(const struct trace *trace, const struct profile *profile) {
    const char *path = profile->strings[PROFILE_TRACE];
    uint64_t last = trace->count ? trace->records[trace->count - 1].time : 0;
    if (!trace->has_more && (trace->is_cut || last < profile->trace_end))
        message_warning("%s: cut short; keeping its %" PRIu64 " whole records", path,
                        trace->first_record + trace->count);
    if (trace->unknown_count)
        message_warning("%s: %zu of %zu records have an id that is not in the profile; they count "
                        "as " TRACE_UNKNOWN_NAME,
                        path, trace->unknown_count, trace->count);
}

bool trace_decode(struct trace *trace, const struct profile *profile, struct error *error) {
    if (!profile->strings[PROFILE_TRACE])
        return true;
    if (!index_links(trace, profile, error))
        return false;
    if (!translate_records(trace))
        sort_records(trace->records, trace->count);
    if (!trace->is_quiet)
        warn_of_losses(trace, profile);
    return trace->count == 0 || convert_to_nanoseconds(trace, profile, error);
}

bool trace_read(struct trace *trace, const struct profile *profile, struct error *error) {
    return trace_load(trace, profile, error) && trace_decode(trace, profile, error);
}

static int compare_links(const void *left, const void *right) {
    return COMPARE(((const struct trace_link *)left)->id, ((const struct trace_link *)right)->id);
}

void trace_list_contexts(const struct trace *trace, struct profile *profile) {
    struct trace_link *links = profile->trace_links.items;
    size_t count = trace->count ? profile->trace_links.count : 0;
    profile->trace_links.count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t context = links[i].context;
        if (trace->is_used.items[find_link(&trace->links, links[i].id) - trace->links.slots])
            links[profile->trace_links.count++] = (struct trace_link){context, context};
    }
    array_sort(&profile->trace_links, compare_links);
    size_t kept = 0;
    for (size_t i = 0; i < profile->trace_links.count; i++) {
        if (kept == 0 || links[i].id != links[kept - 1].id)
            links[kept++] = links[i];
    }
    profile->trace_links.count = kept;
}

struct bytes trace_encode(struct trace *trace, bool in_microseconds) {
    struct trace_record *end = trace->records + trace->count;
    for (struct trace_record *record = trace->records; record < end; record++) {
        uint64_t time = in_microseconds ? record->time / 1000 : record->time;
        *record = (struct trace_record){htobe64(time), htobe32(record->context)};
    }
    memcpy(trace->file.items, MAGIC_01_01, MAGIC_SIZE);
    store_be64(trace->file.items + MAGIC_SIZE, trace->is_call_trace ? FLAG_CALL_TRACE : 0);
    return (struct bytes){trace->file.items, HPCTRACE_HEADER_SIZE + trace->count * RECORD_SIZE};
}

void trace_free(struct trace *trace) {
    array_free(&trace->file);
    hash_index_free(&trace->links);
    array_free(&trace->is_used);
    *trace = (struct trace){0};
}
