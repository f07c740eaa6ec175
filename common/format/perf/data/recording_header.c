#include "format/perf/data/recording_header.h"

#include "base/lines.h"
#include "base/text.h"
#include "format/perf/perf.h"

#include <inttypes.h>

enum perf_feature {
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OSRELEASE = 4,
    FEATURE_ARCH = 6,
    FEATURE_EVENT_DESC = 12,
    FEATURE_AUXTRACE = 18,
    FEATURE_STAT = 19,
    FEATURE_CLOCK_DATA = 29,
    FEATURES = 256,
};

enum {
    SECTION_SIZE = 16, /* an offset and a size */
    LEAST_ATTR_SIZE = 64,
    MISC_BUILD_ID_SIZE = 1 << 15,
    EVENT_UPDATE_NAME = 2,
    /* Positions among the attribute's flags. */
    FLAG_INHERIT = 1,
    FLAG_EXCLUDE_USER = 4,
    FLAG_EXCLUDE_KERNEL = 5,
    FLAG_FREQ = 10,
    FLAG_SAMPLE_ID_ALL = 18,
    FLAG_CONTEXT_SWITCH = 26,
};

#define DAMAGED_HEADER "its header is damaged or cut short"
#define HARDWARE_TRACE                                                                             \
    "it is a hardware trace, such as Intel PT writes; turn it into samples with perf inject "      \
    "--itrace=i100usg --strip -i FILE -o NEW"

bool perf_starts_recording(struct bytes start) {
    return bytes_start_with(start, "PERFILE2") || bytes_start_with(start, "2ELIFREP");
}

struct bytes perf_text(struct perf_fields *fields, uint64_t size) {
    struct bytes text = cursor_take(&fields->bytes, MIN(size, cursor_left(&fields->bytes)), 1);
    text.size = text.size ? strnlen((const char *)text.data, text.size) : 0;
    return text;
}

static struct perf_fields fields_over(const struct perf_header *header, struct bytes bytes) {
    return (struct perf_fields){cursor_over(bytes), header->is_big_endian};
}

/* An older perf's attribute is shorter, and what it lacks is 0; a newer one's is longer. */
static void add_event(struct perf_header *header, struct bytes attribute, struct bytes ids) {
    struct perf_fields fields = fields_over(header, attribute);
    struct perf_event event = {.type = perf_u32(&fields)};
    perf_u32(&fields);
    event.config = perf_u64(&fields);
    event.sample_period = perf_u64(&fields);
    event.sample_type = perf_u64(&fields);
    event.read_format = perf_u64(&fields);
    uint64_t flags = perf_u64(&fields);
    unsigned mirror = header->is_big_endian ? 63 : 0; /* bit fields start at the other end */
    event.inherit = flags >> (FLAG_INHERIT ^ mirror) & 1;
    event.exclude_user = flags >> (FLAG_EXCLUDE_USER ^ mirror) & 1;
    event.exclude_kernel = flags >> (FLAG_EXCLUDE_KERNEL ^ mirror) & 1;
    event.freq = flags >> (FLAG_FREQ ^ mirror) & 1;
    event.sample_id_all = flags >> (FLAG_SAMPLE_ID_ALL ^ mirror) & 1;
    event.context_switch = flags >> (FLAG_CONTEXT_SWITCH ^ mirror) & 1;
    perf_words(&fields, 3);
    event.branch_sample_type = perf_u64(&fields);
    event.sample_regs_user = perf_u64(&fields);
    array_push(&header->events, event);
    for (fields = fields_over(header, ids); cursor_left(&fields.bytes) >= sizeof(uint64_t);)
        *id_map_place(&header->event_numbers, perf_u64(&fields)) = (uint32_t)header->events.count;
}

struct perf_event *perf_header_event(struct perf_header *header, uint64_t id) {
    uint32_t number = id_map_get(&header->event_numbers, id);
    return number ? &header->events.items[number - 1] : NULL;
}

static void read_string(struct perf_fields *fields, char **place) {
    struct bytes text = perf_text(fields, perf_u32(fields));
    if (place && text.size)
        replace_string(place, text_copy(text));
}

static void read_event_names(struct perf_header *header, struct perf_fields fields) {
    uint32_t count = perf_u32(&fields);
    uint32_t attribute_size = perf_u32(&fields);
    for (uint32_t i = 0; i < count && i < header->events.count && !fields.bytes.overrun; i++) {
        cursor_take(&fields.bytes, attribute_size, 1);
        uint32_t ids = perf_u32(&fields);
        read_string(&fields, &header->events.items[i].name);
        perf_words(&fields, ids);
    }
}

/* Those of a virtual machine's guest are left out. */
static void read_build_id(struct perf_header *header, struct perf_record record) {
    perf_u32(&record.body);
    struct bytes id = cursor_take(&record.body.bytes, MOST_BUILD_ID_BYTES + 4, 1);
    uint32_t path = names_add_bytes(&header->built_paths, perf_text(&record.body, UINT64_MAX));
    if (!path || (record.misc & PERF_CPUMODE_MASK) > PERF_CPUMODE_USER)
        return;
    id.size = record.misc & MISC_BUILD_ID_SIZE ? id.data[MOST_BUILD_ID_BYTES] : id.size;
    array_extend(&header->build_ids, (size_t)path + 1);
    header->build_ids.items[path] = build_id_of_bytes(id);
}

static void read_build_ids(struct perf_header *header, struct cursor table) {
    while (cursor_left(&table) >= PERF_RECORD_HEADER_SIZE) {
        struct perf_record record = perf_record_at(table.at, header->is_big_endian);
        if (record.size < PERF_RECORD_HEADER_SIZE || !cursor_take(&table, record.size, 1).size)
            return;
        read_build_id(header, record);
    }
}

struct build_id perf_header_build_id(const struct perf_header *header, const char *path) {
    uint32_t id = names_find(&header->built_paths, path);
    return id < header->build_ids.count ? header->build_ids.items[id] : (struct build_id){0};
}

static bool read_feature(struct perf_header *header, uint64_t feature, struct perf_fields fields,
                         struct error *error) {
    if (feature == FEATURE_BUILD_ID) {
        read_build_ids(header, fields.bytes);
    } else if (feature == FEATURE_HOSTNAME) {
        read_string(&fields, &header->host);
    } else if (feature == FEATURE_OSRELEASE) {
        read_string(&fields, &header->release);
    } else if (feature == FEATURE_ARCH) {
        read_string(&fields, &header->architecture);
    } else if (feature == FEATURE_EVENT_DESC) {
        read_event_names(header, fields);
    } else if (feature == FEATURE_STAT) {
        header->is_of_counts = true;
    } else if (feature == FEATURE_CLOCK_DATA && !header->clock_offset) {
        perf_u64(&fields); /* a version, and which clock */
        uint64_t since_1970 = perf_u64(&fields);
        header->clock_offset = since_1970 - perf_u64(&fields);
    }
    return feature != FEATURE_AUXTRACE || fail(error, HARDWARE_TRACE);
}

bool perf_header_read_record(struct perf_header *header, struct perf_record record,
                             struct error *error) {
    struct perf_fields *body = &record.body;
    if (record.type == PERF_HEADER_ATTR) {
        struct perf_fields start = *body;
        perf_u32(&start);
        uint32_t size = perf_u32(&start);
        struct bytes attribute = cursor_take(&body->bytes, size ? size : LEAST_ATTR_SIZE, 1);
        if (attribute.size < LEAST_ATTR_SIZE)
            return fail(error, DAMAGED_HEADER);
        add_event(header, attribute, bytes_between(body->bytes.at, body->bytes.end));
    } else if (record.type == PERF_HEADER_BUILD_ID) {
        read_build_id(header, record);
    } else if (record.type == PERF_HEADER_FEATURE) {
        uint64_t feature = perf_u64(body);
        return feature == FEATURE_AUXTRACE || read_feature(header, feature, *body, error);
    } else if (record.type == PERF_EVENT_UPDATE && perf_u64(body) == EVENT_UPDATE_NAME) {
        struct perf_event *event = perf_header_event(header, perf_u64(body));
        if (event)
            replace_string(&event->name, text_copy(perf_text(body, UINT64_MAX)));
    }
    return (record.type != PERF_AUXTRACE_INFO && record.type != PERF_AUXTRACE) ||
           fail(error, HARDWARE_TRACE);
}

bool perf_header_start(struct perf_header *header, struct bytes start, bool *is_pipe,
                       struct error *error) {
    if (!perf_starts_recording(start) || start.size < PERF_PIPE_HEADER_SIZE)
        return fail(error, DAMAGED_HEADER);
    header->is_big_endian = start.data[0] == '2';
    *is_pipe =
        perf_load64(start.data + PERF_MAGIC_SIZE, header->is_big_endian) == PERF_PIPE_HEADER_SIZE;
    return true;
}

/* Takes an offset and a size. Gives as much of that section as the file has, and says if that is
 * less. */
static struct bytes take_section(struct perf_fields *fields, struct bytes file, bool *is_cut) {
    uint64_t offset = perf_u64(fields);
    uint64_t size = perf_u64(fields);
    struct bytes rest = bytes_from(file, MIN(offset, file.size));
    *is_cut |= size > rest.size || fields->bytes.overrun;
    return (struct bytes){rest.data, MIN(size, rest.size)};
}

static bool read_attributes(struct perf_header *header, struct bytes file, struct bytes table,
                            uint64_t size, struct error *error) {
    bool is_cut = false;
    if (size < LEAST_ATTR_SIZE + SECTION_SIZE || size > table.size)
        return fail(error, DAMAGED_HEADER);
    size_t all_ids = 0;
    for (; table.size >= size && !is_cut; table = bytes_from(table, size)) {
        struct perf_fields last = fields_over(header, bytes_from(table, size - SECTION_SIZE));
        struct bytes ids = take_section(&last, file, &is_cut);
        all_ids += ids.size;
        is_cut |= all_ids > file.size;
        add_event(header, (struct bytes){table.data, size - SECTION_SIZE}, ids);
    }
    return !is_cut || fail(error, DAMAGED_HEADER);
}

/* perf writes the size of the records, and the features after them, only when it ends. */
bool perf_header_read_file(struct perf_header *header, struct bytes file, struct bytes *records,
                           struct error *error) {
    struct perf_fields fields = fields_over(header, bytes_from(file, PERF_PIPE_HEADER_SIZE));
    uint64_t attribute_size = perf_u64(&fields);
    bool is_cut = false;
    struct bytes attributes = take_section(&fields, file, &is_cut);
    if (is_cut)
        return fail(error, DAMAGED_HEADER);
    *records = take_section(&fields, file, &is_cut);
    perf_words(&fields, 2);
    struct bytes present = perf_words(&fields, FEATURES / 64);
    if (fields.bytes.overrun)
        return fail(error, DAMAGED_HEADER);
    bool is_later_slice = header->events.count > 0;
    if (!is_later_slice && !read_attributes(header, file, attributes, attribute_size, error))
        return false;
    struct bytes rest = bytes_between(records->data + records->size, file.data + file.size);
    if (records->size == 0 && !is_cut) {
        header->is_unfinished = true;
        *records = rest;
        return true;
    }
    fields = fields_over(header, rest);
    for (unsigned feature = 0; feature < FEATURES && !is_cut; feature++) {
        uint64_t bits =
            perf_load64(present.data + feature / 64 * sizeof bits, header->is_big_endian);
        if (!(bits >> feature % 64 & 1))
            continue;
        struct bytes section = take_section(&fields, file, &is_cut);
        if (!is_cut && !read_feature(header, feature, fields_over(header, section), error))
            return false;
    }
    header->is_cut |= is_cut;
    return true;
}

char *perf_event_name(const struct perf_event *event) {
    static const char *const generic[][10] = {
        {"cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses",
         "bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"},
        {"cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations",
         "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"}};
    if (event->name)
        return copy_string(event->name);
    const char *modifier = event->exclude_kernel ? ":u" : event->exclude_user ? ":k" : "";
    uint32_t number = (uint32_t)event->config; /* the other half names a kind of core */
    if (event->type < LENGTH(generic) && number < LENGTH(generic[0]))
        return format_string("%s%s", generic[event->type][number], modifier);
    return format_string("event-%u-%#" PRIx64 "%s", event->type, event->config, modifier);
}

void perf_header_free(struct perf_header *header) {
    for (size_t i = 0; i < header->events.count; i++)
        free(header->events.items[i].name);
    array_free(&header->events);
    id_map_free(&header->event_numbers);
    free(header->host);
    free(header->release);
    free(header->architecture);
    names_free(&header->built_paths);
    array_free(&header->build_ids);
}
