/* Traces that the stream holds, for inputs that have no trace file to point to. The records lie in
 * compressed chunks, which hpc-cct(5) describes, and always in order of time. */
#ifndef STREAM_HELD_TRACE_H
#define STREAM_HELD_TRACE_H

#include "base/id_map.h"
#include "cct/profile.h"

/* It holds from its time until the next record. As small as in the files, so that they are
 * converted in place. */
struct __attribute__((packed, aligned(4))) trace_record {
    uint64_t time;
    uint32_t context; /* before the profile's links have been applied, the id of one */
};

enum {
    HELD_CHUNK_RECORDS = 4096 /* at most */
};

/* Appends a chunk of at least one record, and widens the trace's bounds. Times must not fall. */
void held_trace_append(struct trace_source *trace, const struct trace_record *records,
                       size_t count);

/* The number of records in the next chunk, which must be there. */
static inline size_t held_chunk_count(struct cursor chunks) {
    return cursor_le32(&chunks);
}

/* Steps over the next chunk, and decodes it unless `records` is NULL. That must have room for
 * HELD_CHUNK_RECORDS. */
bool held_chunk_take(struct cursor *chunks, struct trace_record *records, struct error *error);

/* Collects the trace of one thread for a reader of samples or events. A zeroed builder is ready; it
 * owns its parts, and keeps at most one chunk uncompressed. */
struct trace_builder {
    struct trace_source trace;
    ARRAY(struct trace_record) pending;
    struct id_map ids; /* of the contexts */
    uint64_t last_time;
    bool keeps_records; /* all stay pending until the end, for a caller that goes back to them */
};

/* From this time on, in nanoseconds, the thread is in this context; in the root it is idle. A time
 * before the last one counts as that. The last record ends the trace. */
void trace_builder_add(struct trace_builder *builder, uint64_t time, uint32_t context);

/* Compresses the records that are pending. */
void trace_builder_flush(struct trace_builder *builder);

/* In place of trace_builder_add(), for a caller that numbers its contexts and makes the links
 * itself, and whose times never fall. */
static inline void trace_builder_push_id(struct trace_builder *builder, uint64_t time,
                                         uint32_t id) {
    if (builder->pending.count == HELD_CHUNK_RECORDS && !builder->keeps_records)
        trace_builder_flush(builder);
    array_push(&builder->pending, (struct trace_record){time, id});
}

/* The same, but the record replaces one of the same time. */
static inline void trace_builder_add_id(struct trace_builder *builder, uint64_t time, uint32_t id) {
    if (builder->pending.count && array_last(&builder->pending).time == time)
        builder->pending.count--;
    trace_builder_push_id(builder, time, id);
}

/* Replaces the profile's trace and its links, and leaves the builder zeroed. */
void trace_builder_finish(struct trace_builder *builder, struct profile *profile);

void trace_builder_free(struct trace_builder *builder);

#endif
