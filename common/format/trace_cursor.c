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
            uint64_t time = trace_record_load(&part->records[i], part->is_swapped).time;
            backward_steps += time < previous;
            previous = time;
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

/* An empty slot has all bits set, so its key is TRACE_UNKNOWN. */
struct link_slot {
    uint32_t id, key;
};

/* Ids mostly rise in even steps, and this spreads such ids with hardly a collision. */
static inline size_t home_of(uint32_t id, unsigned slot_bits) {
    return id * UINT64_C(0x9e3779b97f4a7c15) >> (64 - slot_bits);
}

static struct link_slot *find_link(const struct trace_reader *reader, uint32_t id) {
    size_t at = home_of(id, reader->slot_bits);
    while (reader->links.items[at].key != TRACE_UNKNOWN && reader->links.items[at].id != id)
        at = (at + 1) & (reader->links.count - 1);
    return &reader->links.items[at];
}

static bool index_links(struct trace_reader *reader, const struct trace_cursor *cursor,
                        struct error *error) {
    size_t count = cursor->link_count;
    size_t least_slots = MAX(MIN(SLOTS_PER_LINK * count, MOST_SPARSE_SLOTS), 2 * count);
    for (reader->slot_bits = 1; (size_t)1 << reader->slot_bits <= least_slots;)
        reader->slot_bits++;
    size_t slot_count = (size_t)1 << reader->slot_bits;
    array_reserve(&reader->links, slot_count);
    reader->links.count = slot_count;
    memset(reader->links.items, 0xff, slot_count * sizeof *reader->links.items);
    /* While it is empty, the home of the highest id must not seem to have it. */
    reader->links.items[home_of(UINT32_MAX, reader->slot_bits)].id = 0;
    for (size_t i = 0; i < count; i++) {
        const struct trace_link *link = &cursor->links[i];
        uint32_t key = cursor->key_of
                           ? cursor->key_of(cursor->argument, link, reader->part.is_call_trace)
                           : link->context;
        struct link_slot *slot = find_link(reader, link->id);
        if (slot->key != TRACE_UNKNOWN && slot->key != key)
            return fail(error, "%s: its profile gives the id %u two contexts",
                        name_of(cursor->trace), link->id);
        *slot = (struct link_slot){link->id, key};
    }
    return true;
}

/* Kept apart, since a loop with a loop in it is not unrolled. */
static __attribute__((noinline, cold)) uint32_t key_away_from_home(struct trace_reader *reader,
                                                                   uint32_t id) {
    uint32_t key = find_link(reader, id)->key;
    reader->unknown_count += key == TRACE_UNKNOWN;
    return key;
}

/* The inner loop. Returns whether the times are in order. */
static ALWAYS_INLINE bool translate_records(struct trace_reader *reader, bool is_swapped) {
    const struct link_slot *links = reader->links.items;
    unsigned slot_bits = reader->slot_bits;
    const struct trace_record *record = reader->part.records;
    if (reader->joined)
        reader->part.records =
            (void *)buffer_claim(reader->joined, reader->part.count * sizeof *record);
    struct trace_record *to = reader->part.records;
    uint64_t previous = 0;
    size_t backward_steps = 0;
#pragma GCC unroll 4
    for (const struct trace_record *end = record + reader->part.count; record != end; record++) {
        struct trace_record stored = trace_record_load(record, is_swapped);
        const struct link_slot *home = &links[home_of(stored.context, slot_bits)];
        uint32_t key =
            home->id == stored.context ? home->key : key_away_from_home(reader, stored.context);
        *to++ = (struct trace_record){stored.time, key};
        backward_steps += stored.time < previous;
        previous = stored.time;
    }
    reader->part.is_swapped = false;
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
    reader->unknown_count = reader->links.count = 0;
    reader->was_in_microseconds = false;
    if (!read_part(part, cursor, most, error))
        return false;
    cursor->position += part->count;
    cursor->is_at_end = cursor->position >= part->total || part->count == 0;
    if (!trace_exists(cursor->trace))
        return true;
    if (!index_links(reader, cursor, error))
        return false;
    if (!(part->is_swapped ? translate_records(reader, true) : translate_records(reader, false)))
        sort_records(part->records, part->count);
    if (!cursor->is_quiet)
        warn_of_losses(reader, cursor);
    return part->count == 0 || convert_to_nanoseconds(reader, cursor->trace, error);
}

void trace_list_keys(struct trace_reader *reader, struct profile *profile) {
    const struct link_slot *links = reader->links.items;
    uint32_t last_number = 0;
    for (size_t i = 0; i < reader->links.count; i++)
        last_number = MAX(last_number, links[i].key + 1);
    array_extend(&reader->is_used, (size_t)last_number + 1);
    bool *is_used = reader->is_used.items;
    const struct trace_record *records = reader->part.records;
    for (size_t i = 0, count = reader->part.count; i < count; i++)
        is_used[(uint32_t)(records[i].context + 1)] = true;
    is_used[0] = false;
    profile->trace_links.count = 0;
    for (size_t i = 0; i < reader->links.count; i++) {
        uint32_t key = links[i].key;
        if (is_used[(uint32_t)(key + 1)])
            array_push(&profile->trace_links, (struct trace_link){key, key});
        is_used[(uint32_t)(key + 1)] = false;
    }
    array_sort(&profile->trace_links, trace_links_compare);
}

void trace_reader_free(struct trace_reader *reader) {
    array_free(&reader->part.room);
    array_free(&reader->links);
    array_free(&reader->is_used);
    *reader = (struct trace_reader){0};
}
