#include "stream/held_trace.h"

#include "base/leb128.h"
#include "base/message.h"

#include <zstd.h>

enum {
    CHUNK_HEADER_SIZE = 16, /* the number of records, the size of the frame, and the first time */
    MOST_PLAIN_SIZE = HELD_CHUNK_RECORDS * (10 + 5), /* a step and an id, as LEB128 */
    COMPRESSION_LEVEL = 1,
};

void held_trace_append(struct trace_source *trace, const struct trace_record *records,
                       size_t count) {
    uint8_t plain[MOST_PLAIN_SIZE];
    uint8_t *end = plain;
    for (size_t i = 0; i < count; i++)
        end = store_uleb128(end, records[i].context);
    for (size_t i = 1; i < count; i++)
        end = store_uleb128(end, records[i].time - records[i - 1].time);

    size_t start = trace->held.count;
    size_t room = ZSTD_compressBound((size_t)(end - plain));
    uint8_t *chunk = buffer_claim(&trace->held, CHUNK_HEADER_SIZE + room);
    size_t size = ZSTD_compress(chunk + CHUNK_HEADER_SIZE, room, plain, (size_t)(end - plain),
                                COMPRESSION_LEVEL);
    if (ZSTD_isError(size)) /* with that much room, only memory can be lacking */
        die_with("out of memory");
    store_le32(chunk, (uint32_t)count);
    store_le32(chunk + 4, (uint32_t)size);
    store_le64(chunk + 8, records[0].time);
    trace->held.count = start + CHUNK_HEADER_SIZE + size;
    trace->encoding = TRACE_ENCODING_HELD;
    if (start == 0)
        trace->start = records[0].time;
    trace->end = records[count - 1].time;
}

static bool decode_records(struct bytes frame, uint64_t time, struct trace_record *records,
                           size_t count) {
    uint8_t plain[MOST_PLAIN_SIZE];
    size_t size = ZSTD_decompress(plain, sizeof plain, frame.data, frame.size);
    if (ZSTD_isError(size))
        return false;
    struct cursor numbers = cursor_over((struct bytes){plain, size});
    for (size_t i = 0; i < count; i++)
        records[i].context = (uint32_t)cursor_uleb128(&numbers);
    bool has_overflowed = false;
    for (size_t i = 0; i < count; i++) {
        has_overflowed |= __builtin_add_overflow(time, i ? cursor_uleb128(&numbers) : 0, &time);
        records[i].time = time;
    }
    return !numbers.overrun && !has_overflowed;
}

bool held_chunk_take(struct cursor *chunks, struct trace_record *records, struct error *error) {
    size_t count = cursor_le32(chunks);
    size_t size = cursor_le32(chunks);
    uint64_t time = cursor_le64(chunks);
    struct bytes frame = cursor_take(chunks, size, 1);
    bool is_sound = !chunks->overrun && count >= 1 && count <= HELD_CHUNK_RECORDS &&
                    (!records || decode_records(frame, time, records, count));
    return is_sound || fail(error, "a trace that the stream holds is damaged");
}

void trace_builder_flush(struct trace_builder *builder) {
    for (size_t at = 0; at < builder->pending.count; at += HELD_CHUNK_RECORDS)
        held_trace_append(&builder->trace, builder->pending.items + at,
                          MIN(builder->pending.count - at, HELD_CHUNK_RECORDS));
    builder->pending.count = 0;
}

void trace_builder_add(struct trace_builder *builder, uint64_t time, uint32_t context) {
    builder->last_time = MAX(builder->last_time, time);
    struct trace_record record = {builder->last_time, id_map_number(&builder->ids, context, NULL)};
    array_push(&builder->pending, record);
    if (builder->pending.count == HELD_CHUNK_RECORDS)
        trace_builder_flush(builder);
}

void trace_builder_finish(struct trace_builder *builder, struct profile *profile) {
    trace_builder_flush(builder);
    trace_source_free(&profile->trace);
    profile->trace = builder->trace;
    builder->trace = (struct trace_source){0};
    profile->trace_links.count = 0;
    for (size_t i = 0; i < builder->ids.entries.count; i++) {
        struct id_map_entry entry = builder->ids.entries.items[i];
        array_push(&profile->trace_links, (struct trace_link){entry.id, (uint32_t)entry.key});
    }
    trace_builder_free(builder);
}

void trace_builder_free(struct trace_builder *builder) {
    trace_source_free(&builder->trace);
    array_free(&builder->pending);
    id_map_free(&builder->ids);
    *builder = (struct trace_builder){0};
}
