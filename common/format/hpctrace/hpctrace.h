/* The .hpctrace file: reading a profile's trace as sorted (time, context) records, and writing one.
 * A zeroed trace is ready, and one is reused for many; it owns its records. Errors and warnings
 * name the file. Nothing here touches the tree, so any thread may read a trace. */
#ifndef FORMAT_HPCTRACE_HPCTRACE_H
#define FORMAT_HPCTRACE_HPCTRACE_H

#include "base/buffer.h"
#include "base/hash.h"
#include "cct/profile.h"

/* The context of a record whose id the profile does not know. */
#define TRACE_UNKNOWN UINT32_MAX
#define TRACE_UNKNOWN_NAME "<unknown trace id>"

/* The year 1973 in nanoseconds, and 5138 in microseconds. */
#define LEAST_CERTAIN_NANOSECONDS UINT64_C(100000000000000000)

/* For a time that is not negative, and may be infinite. */
static inline uint64_t nanoseconds_of(double seconds) {
    return seconds < 1e10 ? (uint64_t)(seconds * 1e9 + 0.5) : UINT64_MAX;
}

/* It holds from its time until the next record. As small as in the files, so that they are
 * converted in place. */
struct __attribute__((packed, aligned(4))) trace_record {
    uint64_t time; /* in nanoseconds since 1970 */
    uint32_t context;
};

struct trace {
    struct trace_record *records; /* by rising time; equal times keep the file's order */
    size_t count;
    size_t unknown_count;     /* of the records with TRACE_UNKNOWN, which have been warned of */
    bool is_call_trace;       /* a record means cct_frame() of its context */
    bool was_in_microseconds; /* in the file */
    bool is_quiet;            /* set by the caller: no warnings, as for a second reading */

    /* Set by a caller that reads a long trace in parts: at most `most_records`, unless that is 0,
     * from the one at position `first_record` in the file. Each part is sorted by itself. */
    uint64_t first_record;
    size_t most_records;
    bool has_more; /* records follow this part */

    struct buffer file;
    size_t header_size, record_size;
    bool is_cut;
    struct hash_index links;
    ARRAY(bool) is_used; /* by slot of `links` */
};

/* A profile without a trace gives no records. A file that is cut short gives its whole records and
 * a warning. */
bool trace_read(struct trace *trace, const struct profile *profile, struct error *error);

/* The same in two steps, for a caller that changes the profile's links once it has seen
 * is_call_trace. */
bool trace_load(struct trace *trace, const struct profile *profile, struct error *error);
bool trace_decode(struct trace *trace, const struct profile *profile, struct error *error);

/* Replaces the profile's links by one for each context that the decoded file named, with that
 * context as its id. */
void trace_list_contexts(const struct trace *trace, struct profile *profile);

/* Whether a time in this profile's trace, or one of its bounds, is in microseconds. The file does
 * not say: the profile's version does, and the magnitude overrules it. */
bool trace_time_is_microseconds(const struct profile *profile, uint64_t time);

enum {
    HPCTRACE_HEADER_SIZE = 32
};

/* Turns the trace into a file of version 01.01 whose ids are the contexts. That uses up the
 * records, and the bytes live as long as they would have. */
struct bytes trace_encode(struct trace *trace, bool in_microseconds);

void trace_free(struct trace *trace);

#endif
