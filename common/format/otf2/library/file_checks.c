/* A file is a series of chunks of one size, the last one short. A chunk has a header and then
 * records, each a type, a length and fields. A number is a count of bytes and then those. */
#include "format/otf2/library/file_checks.h"

#include "base/file.h"

enum {
    CHUNK_HEADER = 3,
    HEADER_SIZE = 18, /* that byte, the byte order, and the numbers of its first and last event */
    LITTLE_ENDIAN_MARK = 0x42,
    END_OF_CHUNK = 0,
    END_OF_FILE = 2,
    LONG_LENGTH = 0xff, /* 8 bytes follow; for a number, it is undefined */

    LEAST_ANCHOR_SIZE = 46,
    SUBSTRATE_OFFSET = 28,
    COMPRESSION_OFFSET = 29,
    PLAIN = 1,

    LOCAL_ID_MAP = 5,
    GLOBAL_GROUP = 18,
};

#define END_MARK "\2\1"
#define CUT_SHORT "%s: the file is cut short; did the run end before its trace was written?"

static bool has_end_mark(struct bytes contents, size_t least_size) {
    return contents.size >= least_size &&
           memcmp(contents.data + contents.size - 2, END_MARK, 2) == 0;
}

static uint64_t take_number(struct cursor *cursor, bool is_big_endian) {
    uint8_t size = cursor_u8(cursor);
    return size == LONG_LENGTH ? UINT64_MAX : cursor_integer(cursor, size, is_big_endian);
}

/* The library would allocate and read as many members as a record claims to have. */
static bool holds_its_members(struct bytes record, bool is_group, bool is_big_endian) {
    struct cursor fields = cursor_over(record);
    for (unsigned i = 0; is_group && i < 2; i++)
        take_number(&fields, is_big_endian);
    cursor_u8(&fields);
    return take_number(&fields, is_big_endian) <= cursor_left(&fields) && !fields.overrun;
}

static bool check_chunk(struct bytes chunk, bool is_global, bool is_last) {
    struct cursor records = cursor_over(chunk);
    bool is_sound = cursor_u8(&records) == CHUNK_HEADER;
    bool is_big_endian = cursor_u8(&records) != LITTLE_ENDIAN_MARK;
    cursor_take(&records, HEADER_SIZE - 2, 1);
    while (is_sound && !records.overrun) {
        uint8_t type = cursor_u8(&records);
        if (type == END_OF_CHUNK || type == END_OF_FILE)
            return is_last ? type == END_OF_FILE && cursor_left(&records) == 1
                           : type == END_OF_CHUNK;
        uint64_t length = cursor_u8(&records);
        if (length == LONG_LENGTH)
            length = cursor_integer(&records, sizeof length, is_big_endian);
        struct bytes record = cursor_take(&records, length, 1);
        if (type == (is_global ? GLOBAL_GROUP : LOCAL_ID_MAP))
            is_sound = holds_its_members(record, is_global, is_big_endian);
    }
    return false;
}

/* Three strings and the number of properties follow the fields of fixed size. */
static bool holds_its_properties(struct bytes anchor) {
    struct cursor rest = cursor_over(anchor);
    cursor_take(&rest, LEAST_ANCHOR_SIZE, 1);
    for (unsigned strings = 0; strings < 3 && !rest.overrun;)
        strings += cursor_u8(&rest) == 0;
    return cursor_integer(&rest, 4, anchor.data[1] != LITTLE_ENDIAN_MARK) <= cursor_left(&rest);
}

/* NULL if there is none. */
static const char *fault_of_anchor(struct bytes anchor) {
    anchor.size -= anchor.size && anchor.data[anchor.size - 1] == 0; /* which follows the mark */
    if (!has_end_mark(anchor, LEAST_ANCHOR_SIZE))
        return "the file is cut short";
    if (anchor.data[SUBSTRATE_OFFSET] != PLAIN || anchor.data[COMPRESSION_OFFSET] != PLAIN)
        return "the trace is compressed or lies in SION containers; only plain files can be read";
    return holds_its_properties(anchor) ? NULL : "damaged: it lacks the properties that it states";
}

bool otf2_check_anchor(const char *path, struct error *error) {
    struct buffer contents = {0};
    bool done = file_read(path, &contents, error);
    const char *fault = done ? fault_of_anchor(buffer_bytes(&contents)) : NULL;
    array_free(&contents);
    return done && (!fault || fail(error, "%s: %s", path, fault));
}

bool otf2_check_definitions(const char *path, uint64_t chunk_size, bool is_global,
                            struct error *error) {
    struct buffer contents = {0};
    bool done =
        file_read(path, &contents, error) &&
        (has_end_mark(buffer_bytes(&contents), HEADER_SIZE + 2) || fail(error, CUT_SHORT, path));
    for (size_t at = 0; done && at < contents.count; at += chunk_size) {
        struct bytes chunk = {contents.items + at, MIN(chunk_size, contents.count - at)};
        done = check_chunk(chunk, is_global, at + chunk.size == contents.count) ||
               fail(error, "%s: damaged: its records do not fit together", path);
    }
    array_free(&contents);
    return done;
}

bool otf2_check_events(const char *path, uint64_t chunk_size, uint64_t *count,
                       struct error *error) {
    struct file_slice file;
    if (!file_slice_open(&file, path, 0, 0, error))
        return false;
    uint64_t last_chunk = file.length ? (file.length - 1) / chunk_size * chunk_size : 0;
    struct buffer ends = {0};
    bool done =
        (file.length >= last_chunk + HEADER_SIZE + 2 || fail(error, CUT_SHORT, path)) &&
        file_slice_append(&file, last_chunk, HEADER_SIZE, &ends, error) &&
        file_slice_append(&file, file.length - 2, 2, &ends, error) &&
        (has_end_mark(buffer_bytes(&ends), HEADER_SIZE + 2) || fail(error, CUT_SHORT, path));
    if (done) {
        struct cursor last_event = cursor_over((struct bytes){ends.items + HEADER_SIZE - 8, 8});
        *count = cursor_integer(&last_event, 8, ends.items[1] != LITTLE_ENDIAN_MARK);
        done = (ends.items[0] == CHUNK_HEADER && *count < file.length) ||
               fail(error, "%s: damaged: a chunk has no header", path);
    }
    array_free(&ends);
    file_slice_close(&file);
    return done;
}
