#include "format/trace_cursor.h"

#include "base/message.h"
#include "format/hpctrace/hpctrace.h"
#include "format/metadb/tracedb.h"

#include <inttypes.h>

enum {
    CHECKED_AT_ONCE = 32768,     /* records */
    SLOTS_PER_LINK = 8,          /* so few collisions that the branch on them is predicted */
    MOST_SPARSE_SLOTS = 1 << 17, /* beyond the caches that gains nothing */
};

/* Gives whole chunks, but for the records before `first`. */
static bool held_read(const struct trace_source *trace, uint64_t first, size_t most,
                      struct trace_part *part, struct error *error) {
    struct cursor chunks = cursor_over(buffer_bytes(&trace->held));
    size_t skipped = 0;
    for (part->room.count = 0; cursor_left(&chunks);) {
        size_t count = MIN(held_chunk_count(chunks), HELD_CHUNK_RECORDS);
        bool is_wanted = part->total + count > first && (!most || part->total < first + most);
        if (is_wanted && part->total < first)
            skipped = first - part->total;
        size_t size = is_wanted ? count * sizeof *part->records : 0;
        void *records = buffer_claim(&part->room, size);
        if (!held_chunk_take(&chunks, is_wanted ? records : NULL, error))
            return false;
        part->total += count;
    }
    part->records = (struct trace_record *)(void *)part->room.items + skipped;
    part->count = part->room.count / sizeof *part->records - skipped;
    return true;
}

static bool read_stored(const struct trace_source *trace, uint64_t first, size_t most,
                        struct trace_part *part, struct error *error) {
    static trace_codec *const codecs[TRACE_ENCODINGS] = {hpctrace_read, tracedb_read, held_read};
    *part = (struct trace_part){.room = part->room};
    return !trace_exists(trace) || codecs[trace->encoding](trace, first, most, part, error);
}

static const char *name_of(const struct trace_source *trace) {
    return trace->path ? trace->path : "a trace in the stream";
}

/* Goes on from a part that starts the trace, and leaves in it the last records that it looked at.
 */
static bool check_order(const struct trace_source *trace, struct trace_part *part, bool *is_ordered,
                        struct error *error) {
    uint64_t previous = 0;
    for (uint64_t position = part->count;; position += part->count) {
        size_t backward_steps = 0;
        for (size_t i = 0; i < part->count; i++) {
            backward_steps += part->records[i].time < previous;
            previous = part->records[i].time;
        }
        *is_ordered = backward_steps == 0;
        if (!*is_ordered || part->count == 0 || position >= part->total)
            return true;
        if (!read_stored(trace, position, CHECKED_AT_ONCE, part, error))
            return false;
    }
}

/* Only a trace that is in order can be given in parts, so the first part waits for that check. */
static bool read_part(struct trace_part *part, const struct trace_cursor *cursor, size_t most,
                      struct error *error) {
    const struct trace_source *trace = cursor->trace;
    if (cursor->position || !most || trace->encoding == TRACE_ENCODING_HELD)
        return read_stored(trace, cursor->position, most, part, error);
    if (!read_stored(trace, 0, MAX(most, CHECKED_AT_ONCE), part, error))
        return false;
    bool is_ordered = false;
    if (part->total > most && !check_order(trace, part, &is_ordered, error))
        return false;
    if (part->count < part->total)
        return read_stored(trace, 0, is_ordered ? most : 0, part, error);
    if (is_ordered)
        part->count = most;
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

/* A slot holds its key plus one, so an empty one stands for TRACE_UNKNOWN. */
static bool index_links(struct trace_reader *reader, const struct trace_cursor *cursor,
                        struct error *error) {
    struct hash_index *links = &reader->links;
    hash_index_clear(links);
    size_t count = cursor->link_count;
    while (links->size <= MAX(MIN(SLOTS_PER_LINK * count, MOST_SPARSE_SLOTS), 2 * count))
        hash_index_grow(links);
    for (size_t i = 0; i < count; i++) {
        const struct trace_link *link = &cursor->links[i];
        uint32_t key = cursor->key_of
                           ? cursor->key_of(cursor->argument, link, reader->part.is_call_trace)
                           : link->context;
        struct hash_slot *slot = find_link(links, link->id);
        if (slot->id && slot->id != key + 1)
            return fail(error, "%s: its profile gives the id %u two contexts",
                        name_of(cursor->trace), link->id);
        hash_index_fill(links, slot, hash_id(link->id), key + 1);
    }
    array_extend(&reader->is_used, links->size);
    return true;
}

/* The inner loop. Returns whether the times are in order. */
static bool translate_records(struct trace_reader *reader) {
    const struct hash_index links = reader->links;
    bool *is_used = reader->is_used.items;
    struct trace_record *records = reader->part.records;
    uint64_t previous = 0;
    size_t backward_steps = 0;
    size_t unknown_count = 0;
    for (size_t i = 0, count = reader->part.count; i < count; i++) {
        const struct hash_slot *slot = find_link(&links, records[i].context);
        uint32_t found = slot->id;
        records[i].context = found - 1;
        is_used[slot - links.slots] = true;
        unknown_count += found == 0;
        backward_steps += records[i].time < previous;
        previous = records[i].time;
    }
    reader->unknown_count = unknown_count;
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

static bool convert_to_nanoseconds(struct trace_reader *reader, const struct trace_source *trace,
                                   struct error *error) {
    struct trace_part *part = &reader->part;
    uint64_t last = part->records[part->count - 1].time;
    uint64_t tick = trace_tick(trace, last);
    reader->was_in_microseconds = tick > 1;
    if (last > INT64_MAX / tick) /* viewers read times as signed numbers */
        return fail(error, "%s: damaged: it has a time after the year 2262", name_of(trace));
    for (size_t i = 0; tick > 1 && i < part->count; i++)
        part->records[i].time *= tick;
    return true;
}

/* A cut between two records shows only against the last time that the profile gives. */
static void warn_of_losses(const struct trace_reader *reader, const struct trace_cursor *cursor) {
    const struct trace_part *part = &reader->part;
    uint64_t last = part->count ? part->records[part->count - 1].time : 0;
    if (cursor->is_at_end && (part->is_cut || last < cursor->trace->end))
        message_warning("%s: cut short; keeping its %" PRIu64 " whole records",
                        name_of(cursor->trace), cursor->position);
    if (reader->unknown_count)
        message_warning("%s: %zu of %zu records have an id that is not in the profile; they count "
                        "as " TRACE_UNKNOWN_NAME,
                        name_of(cursor->trace), reader->unknown_count, part->count);
}

bool trace_next(struct trace_reader *reader, struct trace_cursor *cursor, size_t most,
                struct error *error) {
    struct trace_part *part = &reader->part;
    reader->unknown_count = reader->is_used.count = 0;
    reader->was_in_microseconds = false;
    if (!read_part(part, cursor, most, error))
        return false;
    cursor->position += part->count;
    cursor->is_at_end = cursor->position >= part->total || part->count == 0;
    if (!trace_exists(cursor->trace))
        return true;
    if (!index_links(reader, cursor, error))
        return false;
    if (!translate_records(reader))
        sort_records(part->records, part->count);
    if (!cursor->is_quiet)
        warn_of_losses(reader, cursor);
    return part->count == 0 || convert_to_nanoseconds(reader, cursor->trace, error);
}

static int compare_links(const void *left, const void *right) {
    return COMPARE(((const struct trace_link *)left)->id, ((const struct trace_link *)right)->id);
}

void trace_list_keys(const struct trace_reader *reader, struct profile *profile) {
    profile->trace_links.count = 0;
    for (size_t slot = 0; slot < reader->is_used.count; slot++) {
        uint32_t key = reader->links.slots[slot].id - 1;
        if (reader->is_used.items[slot] && key != TRACE_UNKNOWN)
            array_push(&profile->trace_links, (struct trace_link){key, key});
    }
    array_sort(&profile->trace_links, compare_links);
    struct trace_link *links = profile->trace_links.items;
    size_t kept = 0;
    for (size_t i = 0; i < profile->trace_links.count; i++) {
        if (kept == 0 || links[i].id != links[kept - 1].id)
            links[kept++] = links[i];
    }
    profile->trace_links.count = kept;
}

void trace_reader_free(struct trace_reader *reader) {
    array_free(&reader->part.room);
    hash_index_free(&reader->links);
    array_free(&reader->is_used);
    *reader = (struct trace_reader){0};
}
