/* What a recording of perf says about itself: its events, its host and its binaries. A file has
 * that around its records, and a pipe has it in records of their own. Private to the codec. The
 * names of fields and constants are those of the kernel's perf_event.h and perf's header.h. */
#ifndef FORMAT_PERF_DATA_RECORDING_HEADER_H
#define FORMAT_PERF_DATA_RECORDING_HEADER_H

#include "base/id_map.h"
#include "format/perf/samples.h"
#include "structure/elf/build_id.h"

enum perf_record_type {
    PERF_MMAP = 1,
    PERF_LOST = 2,
    PERF_COMM = 3,
    PERF_EXIT = 4,
    PERF_FORK = 7,
    PERF_SAMPLE = 9,
    PERF_MMAP2 = 10,
    PERF_LOST_SAMPLES = 13,
    PERF_SWITCH = 14,
    PERF_SWITCH_CPU_WIDE = 15,
    /* From here on they are perf's own, and have no time. */
    PERF_HEADER_ATTR = 64,
    PERF_HEADER_TRACING_DATA = 66,
    PERF_HEADER_BUILD_ID = 67,
    PERF_FINISHED_ROUND = 68,
    PERF_AUXTRACE_INFO = 70,
    PERF_AUXTRACE = 71,
    PERF_EVENT_UPDATE = 78,
    PERF_HEADER_FEATURE = 80,
    PERF_COMPRESSED = 81,
    PERF_COMPRESSED2 = 83,
};

enum {
    PERF_RECORD_HEADER_SIZE = 8,
    PERF_PIPE_HEADER_SIZE = 16,
    PERF_CPUMODE_MASK = 7,
    PERF_CPUMODE_KERNEL = 1,
    PERF_CPUMODE_USER = 2,
};

/* A cursor over numbers in the byte order of the machine that was measured. */
struct perf_fields {
    struct cursor bytes;
    bool is_big_endian;
};

static inline uint64_t perf_load64(const uint8_t *at, bool is_big_endian) {
    return is_big_endian ? load_be64(at) : load_le64(at);
}

static inline uint64_t perf_u64(struct perf_fields *fields) {
    return fields->is_big_endian ? cursor_be64(&fields->bytes) : cursor_le64(&fields->bytes);
}

static inline uint32_t perf_u32(struct perf_fields *fields) {
    return fields->is_big_endian ? cursor_be32(&fields->bytes) : cursor_le32(&fields->bytes);
}

static inline uint16_t perf_u16(struct perf_fields *fields) {
    return fields->is_big_endian ? cursor_be16(&fields->bytes) : cursor_le16(&fields->bytes);
}

static inline struct bytes perf_words(struct perf_fields *fields, uint64_t count) {
    return cursor_take(&fields->bytes, count, sizeof(uint64_t));
}

/* The text up to a NUL in the next `size` bytes, or in all that are left if there are fewer. */
struct bytes perf_text(struct perf_fields *fields, uint64_t size);

struct perf_record {
    uint32_t type;
    uint16_t misc, size; /* the latter with these three fields */
    struct perf_fields body;
};

/* The first PERF_RECORD_HEADER_SIZE bytes must be there, and before the body is read, all. */
static inline struct perf_record perf_record_at(const uint8_t *at, bool is_big_endian) {
    struct perf_fields fields = {{at, at + PERF_RECORD_HEADER_SIZE, false}, is_big_endian};
    struct perf_record record = {.type = perf_u32(&fields)};
    record.misc = perf_u16(&fields);
    record.size = perf_u16(&fields);
    record.body = fields;
    record.body.bytes.end = at + MAX(record.size, PERF_RECORD_HEADER_SIZE);
    return record;
}

struct perf_event {
    uint32_t type;
    uint64_t config, sample_period, sample_type, read_format, branch_sample_type, sample_regs_user;
    bool inherit, exclude_user, exclude_kernel, freq, sample_id_all, context_switch;
    char *name; /* NULL if the recording gives none */
    bool has_metric;
    struct perf_metric metric;
};

/* The software event that counts nothing, and is there for its other records. */
static inline bool perf_event_is_dummy(const struct perf_event *event) {
    return event->type == 1 && event->config == 9;
}

/* A zeroed header is empty. It owns its parts. */
struct perf_header {
    bool is_big_endian;
    ARRAY(struct perf_event) events;
    struct id_map event_numbers;         /* from an id in the records to one more than a position */
    char *host, *release, *architecture; /* each may be NULL */
    uint64_t clock_offset;               /* to the time since 1970, or 0 */
    struct names built_paths;
    ARRAY(struct build_id) build_ids; /* by the id of the path */
    bool is_unfinished, is_cut;
    bool is_of_counts; /* from perf stat record */
};

/* Reads the magic number and the size of the header, in the first PERF_PIPE_HEADER_SIZE bytes. */
bool perf_header_start(struct perf_header *header, struct bytes start, bool *is_pipe,
                       struct error *error);

/* Reads all of a file but its records, which it gives. */
bool perf_header_read_file(struct perf_header *header, struct bytes file, struct bytes *records,
                           struct error *error);

/* Takes in one of perf's own records. */
bool perf_header_read_record(struct perf_header *header, struct perf_record record,
                             struct error *error);

/* NULL if no event has that id. */
struct perf_event *perf_header_event(struct perf_header *header, uint64_t id);

/* The event's name, or else the one that perf would make up. The caller frees it. */
char *perf_event_name(const struct perf_event *event);

struct build_id perf_header_build_id(const struct perf_header *header, const char *path);

void perf_header_free(struct perf_header *header);

#endif
