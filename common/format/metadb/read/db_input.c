#include "format/metadb/read/db_input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fits(uint64_t room, uint64_t offset, uint64_t count, size_t size) {
    uint64_t total;
    return !__builtin_mul_overflow(count, size, &total) && offset <= room && total <= room - offset;
}

bool db_input_holds(const struct db_input *input, uint64_t position, uint64_t count, size_t size) {
    return fits(input->size, position, count, size);
}

bool db_input_read(const struct db_input *input, uint64_t position, uint64_t count, size_t size,
                   struct buffer *contents, struct error *error) {
    contents->count = 0;
    if (count && !db_input_holds(input, position, count, size))
        return fail(error, "damaged: it points past its own end");
    size_t total = count * size;
    array_reserve(contents, total);
    while (contents->count < total) {
        ssize_t got = pread(input->descriptor, contents->items + contents->count,
                            total - contents->count, (off_t)(position + contents->count));
        if (got == 0)
            return fail(error, "cut short while it was being read");
        if (got < 0 && errno != EINTR)
            return fail_errno(error, "cannot read");
        contents->count += (size_t)MAX(got, 0);
    }
    return true;
}

static bool check_ends(struct db_input *input, enum db_file kind, struct buffer *header,
                       struct error *error) {
    if (!db_input_read(input, 0, MIN(input->size, DB_SIGNATURE_SIZE), 1, header, error))
        return false;
    if (header->count < DB_SIGNATURE_SIZE)
        return fail(error, "cut short: it has no header");
    if (!db_has_magic(buffer_bytes(header), kind))
        return fail(error, "not a %s of HPCToolkit", db_file_name(kind));
    input->minor_version = header->items[DB_MINOR_VERSION_AT];
    if (header->items[DB_MAJOR_VERSION_AT] != DB_MAJOR_VERSION)
        return fail(error, "it has version %u.%u, and this release reads %d.x",
                    header->items[DB_MAJOR_VERSION_AT], input->minor_version, DB_MAJOR_VERSION);
    if (!db_input_read(input, input->size - DB_FOOTER_SIZE, 1, DB_FOOTER_SIZE, header, error))
        return false;
    if (memcmp(header->items, db_footer(kind).data, DB_FOOTER_SIZE) != 0)
        return fail(error, "cut short: it has no footer");
    return db_input_read(input, 0, 1, db_header_size(kind), header, error);
}

bool db_input_open(struct db_input *input, char *path, enum db_file kind, struct error *error) {
    input->path = path;
    input->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0)
        return fail(error, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(error, "not a regular file");
    input->size = (uint64_t)status.st_size;
    struct buffer header = {0};
    bool done = check_ends(input, kind, &header, error);
    for (size_t i = 0; done && i < db_section_count(kind); i++) {
        struct db_section section = db_load_section(header.items, i);
        done = db_input_read(input, section.position, section.size, 1, &input->contents[i], error);
        input->sections[i] =
            (struct db_extent){buffer_bytes(&input->contents[i]), section.position};
    }
    array_free(&header);
    return done;
}

void db_input_free_sections(struct db_input *input) {
    for (size_t i = 0; i < LENGTH(input->contents); i++) {
        array_free(&input->contents[i]);
        input->sections[i] = (struct db_extent){0};
    }
}

void db_input_close(struct db_input *input) {
    if (input->path && input->descriptor >= 0)
        close(input->descriptor);
    db_input_free_sections(input);
    replace_string(&input->path, NULL);
}

const uint8_t *db_extent_at(struct db_extent extent, uint64_t position, uint64_t count,
                            size_t size) {
    if (count == 0)
        return extent.bytes.data;
    uint64_t offset = position - extent.position;
    return fits(extent.bytes.size, offset, count, size) ? extent.bytes.data + offset : NULL;
}

const char *db_extent_string(struct db_extent extent, const uint8_t *field) {
    const uint8_t *start = db_extent_at(extent, load_le64(field), 1, 1);
    if (!start || !memchr(start, '\0', extent.bytes.size - (size_t)(start - extent.bytes.data)))
        return NULL;
    return (const char *)start;
}

bool db_section_table(struct db_extent section, size_t least_size, struct db_table *table) {
    const uint8_t *header = db_section_header(section, TABLE_RECORD_SIZE_AT + 1);
    if (!header)
        return false;
    uint64_t position = load_le64(header + TABLE_RECORDS_AT);
    table->count = load_le32(header + TABLE_COUNT_AT);
    table->record_size = header[TABLE_RECORD_SIZE_AT];
    const uint8_t *records = db_extent_at(section, position, table->count, table->record_size);
    table->extent = (struct db_extent){{records, table->count * table->record_size}, position};
    return records && table->record_size >= least_size;
}

bool db_table_fills(const struct db_table *table, struct db_extent section) {
    return !db_extent_at(section, table->extent.position, table->count + 1, table->record_size);
}
