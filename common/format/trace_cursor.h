/* Reads a profile's trace, whatever its encoding, as records in order of time and in nanoseconds.
 * Errors and warnings name the file. Nothing here touches the tree, so any thread may read a trace.
 */
#ifndef FORMAT_TRACE_CURSOR_H
#define FORMAT_TRACE_CURSOR_H

#include "stream/held_trace.h"

#include <byteswap.h>

/* The context of a record whose id the profile does not know. */
#define TRACE_UNKNOWN UINT32_MAX
#define TRACE_UNKNOWN_NAME "<unknown trace id>"

/* For a time that is not negative, and may be infinite. */
static inline uint64_t nanoseconds_of(double seconds) {
    return seconds < 1e10 ? (uint64_t)(seconds * 1e9 + 0.5) : UINT64_MAX;
}

/* Consecutive records of one trace. */
struct trace_part {
    struct trace_record *records; /* in `room` */
    size_t count;
    uint64_t total;     /* of the whole trace */
    bool is_call_trace; /* a record means cct_frame() of its context */
    bool is_cut;        /* the file ends within a record */
    bool is_swapped;    /* only from a codec: the byte order is not that of this machine */
    struct buffer room;
};

/* A record of a part that a codec gave, in this machine's byte order. */
static ALWAYS_INLINE struct trace_record trace_record_load(const struct trace_record *record,
                                                           bool is_swapped) {
    return is_swapped ? (struct trace_record){bswap_64(record->time), bswap_32(record->context)}
                      : *record;
}

/* The codec of one encoding. It replaces the part by about `most` records, or all if that is 0,
 * from the one at position `first`. They are as stored: in their own unit, order and byte order,
 * and with ids.
 */
typedef bool trace_codec(const struct trace_source *trace, uint64_t first, size_t most,
                         struct trace_part *part, struct error *error);

/* What a record that names the context of a link is to have in its place. */
typedef uint32_t trace_key_finder(const void *argument, const struct trace_link *link,
                                  bool is_call_trace);

/* A trace, and how far it has been read. It borrows all, and is small, so that there can be one for
 * each thread of a run. With the last two fields zeroed, it is at the start. */
struct trace_cursor {
    const struct trace_source *trace;
    const struct trace_link *links;
    size_t link_count;
    trace_key_finder *key_of; /* or NULL for the contexts themselves */
    const void *argument;
    bool is_quiet; /* no warnings, as for a second reading */

    uint64_t position; /* of the next record; a caller may take back the last that it was given */
    bool is_at_end;
};

static inline struct trace_cursor trace_cursor_of(const struct profile *profile) {
    return (struct trace_cursor){&profile->trace, profile->trace_links.items,
                                 .link_count = profile->trace_links.count};
}

/* Room to read in. A zeroed reader is ready, and serves any number of cursors; it owns its parts.
 */
struct trace_reader {
    struct trace_part part; /* the result; equal times keep the stored order */
    size_t unknown_count;   /* of its records with TRACE_UNKNOWN, which have been warned of */
    bool was_in_microseconds;
    struct buffer *joined; /* if the caller sets it, the records are appended there */

    ARRAY(struct link_slot) links; /* a hash table */
    unsigned slot_bits;
    ARRAY(bool) is_used; /* by key plus one; all false between calls */
};

/* Reads about `most` further records, or all if that is 0. A trace that is stored out of order
 * comes whole. A profile without a trace has no records. A file that is cut short gives its whole
 * records and a warning. */
bool trace_next(struct trace_reader *reader, struct trace_cursor *cursor, size_t most,
                struct error *error);

/* Replaces the profile's links by one for each key in the last part, with that key as its id. The
 * keys must be contexts. */
void trace_list_keys(struct trace_reader *reader, struct profile *profile);

void trace_reader_free(struct trace_reader *reader);

#endif
