#include "format/hpctrace/hpctrace.h"

#include "base/file.h"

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
};

_Static_assert(sizeof(struct trace_record) == RECORD_SIZE, "records are converted in place");

struct hpctrace_layout {
    size_t header_size, record_size;
};

static bool could_begin(struct bytes file, const char *magic) {
    return memcmp(file.data, magic, MIN(file.size, MAGIC_SIZE)) == 0;
}

static bool read_header(const struct file_slice *file, struct trace_part *part,
                        struct hpctrace_layout *layout, struct error *error) {
    part->room.count = 0;
    if (!file_slice_append(file, 0, HPCTRACE_HEADER_SIZE, &part->room, error))
        return false;
    struct bytes header = buffer_bytes(&part->room);
    bool has_flags = could_begin(header, MAGIC_01_01);
    if (!has_flags && !could_begin(header, MAGIC_01_00)) {
        bool is_trace = header.size > NAME_SIZE && memcmp(header.data, MAGIC_01_01, NAME_SIZE) == 0;
        return fail(error, "%s: %s", file->path,
                    is_trace ? "a trace of a version other than 01.00 and 01.01" : "not a trace");
    }
    *layout = (struct hpctrace_layout){has_flags ? HPCTRACE_HEADER_SIZE : MAGIC_SIZE, RECORD_SIZE};
    part->is_cut = header.size < layout->header_size;
    if (part->is_cut)
        return true;
    uint64_t flags = has_flags ? load_be64(header.data + MAGIC_SIZE) : 0;
    if (flags & FLAG_DATA_CENTRIC)
        layout->record_size = DATA_CENTRIC_RECORD_SIZE;
    part->is_call_trace = flags & FLAG_CALL_TRACE;
    part->total = (file->length - layout->header_size) / layout->record_size;
    part->is_cut = (file->length - layout->header_size) % layout->record_size != 0;
    return true;
}

/* The records leave room for a header before them, so that they can be written where they lie. A
 * data-centric one ends with a position in its own profile's metric table, which means nothing
 * after merging. */
static bool read_records(const struct file_slice *file, struct hpctrace_layout layout,
                         uint64_t first, size_t most, struct trace_part *part,
                         struct error *error) {
    uint64_t left = part->total - MIN(first, part->total);
    array_extend(&part->room, HPCTRACE_HEADER_SIZE);
    if (left && !file_slice_append(file, layout.header_size + first * layout.record_size,
                                   (most ? MIN(most, left) : left) * layout.record_size,
                                   &part->room, error))
        return false;
    const uint8_t *stored = part->room.items + HPCTRACE_HEADER_SIZE;
    struct trace_record *records = (void *)(part->room.items + HPCTRACE_HEADER_SIZE);
    size_t count = (part->room.count - HPCTRACE_HEADER_SIZE) / layout.record_size;
    for (size_t i = 1; layout.record_size != RECORD_SIZE && i < count; i++)
        memmove(&records[i], stored + i * layout.record_size, RECORD_SIZE);
    part->is_swapped = BYTE_ORDER != BIG_ENDIAN;
    part->records = records;
    part->count = count;
    return true;
}

bool hpctrace_read(const struct trace_source *trace, uint64_t first, size_t most,
                   struct trace_part *part, struct error *error) {
    struct file_slice file;
    struct hpctrace_layout layout;
    if (!file_slice_open(&file, trace->path, trace->offset, trace->length, error))
        return false;
    bool done = read_header(&file, part, &layout, error) &&
                read_records(&file, layout, first, most, part, error);
    file_slice_close(&file);
    return done;
}

struct bytes hpctrace_encode(struct trace_part *part, uint64_t tick) {
    size_t size = part->count * RECORD_SIZE;
    size_t offset = part->count ? (size_t)((uint8_t *)part->records - part->room.items) : 0;
    array_reserve(&part->room, HPCTRACE_HEADER_SIZE + size);
    uint8_t *file = part->room.items;
    if (offset != HPCTRACE_HEADER_SIZE)
        memmove(file + HPCTRACE_HEADER_SIZE, file + offset, size);
    struct trace_record *records = (void *)(file + HPCTRACE_HEADER_SIZE);
    for (size_t i = 0, count = part->count; i < count; i++) {
        uint64_t time = tick == 1 ? records[i].time : records[i].time / tick;
        records[i] = (struct trace_record){htobe64(time), htobe32(records[i].context)};
    }
    memcpy(file, MAGIC_01_01, MAGIC_SIZE);
    store_be64(file + MAGIC_SIZE, part->is_call_trace ? FLAG_CALL_TRACE : 0);
    return (struct bytes){file, HPCTRACE_HEADER_SIZE + size};
}
