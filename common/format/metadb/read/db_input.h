/* Checked reading of one of a database's files. Only sections are held in memory, and every pointer
 * and count is checked against the section that it must lie in. Errors do not name the file. */
#ifndef FORMAT_METADB_READ_DB_INPUT_H
#define FORMAT_METADB_READ_DB_INPUT_H

#include "format/metadb/container.h"

/* A part of a file that is in memory, and its position there. */
struct db_extent {
    struct bytes bytes;
    uint64_t position;
};

struct db_table {
    struct db_extent extent;
    size_t count, record_size;
};

/* A zeroed input is closed. It owns its sections. */
struct db_input {
    char *path;
    int descriptor;
    uint64_t size;
    unsigned minor_version;
    struct buffer contents[META_SECTIONS];
    struct db_extent sections[META_SECTIONS];
};

/* Takes over `path`, checks header and footer, and loads the sections. Close it in any case. */
bool db_input_open(struct db_input *input, char *path, enum db_file kind, struct error *error);
void db_input_free_sections(struct db_input *input);
void db_input_close(struct db_input *input);

/* Whether the file has `count` items of `size` bytes at `position`. */
bool db_input_holds(const struct db_input *input, uint64_t position, uint64_t count, size_t size);

/* Replaces the buffer's contents by such items. Safe from several threads. */
bool db_input_read(const struct db_input *input, uint64_t position, uint64_t count, size_t size,
                   struct buffer *contents, struct error *error);

/* The `count` items of `size` bytes at a position of the file, or NULL if they are not all inside
 * the extent. */
const uint8_t *db_extent_at(struct db_extent extent, uint64_t position, uint64_t count,
                            size_t size);

/* The string that the pointer at `field` points to, or NULL if it does not end inside. */
const char *db_extent_string(struct db_extent extent, const uint8_t *field);

/* The header of a section, or NULL if the section is shorter. */
static inline const uint8_t *db_section_header(struct db_extent section, size_t size) {
    return db_extent_at(section, section.position, 1, size);
}

/* Finds the table that a section starts with. False if it leaves the section, or if its records
 * are shorter than `least_size`. */
bool db_section_table(struct db_extent section, size_t least_size, struct db_table *table);

/* Whether no further record would fit the section, as would if the count were damaged. */
bool db_table_fills(const struct db_table *table, struct db_extent section);

static inline const uint8_t *db_table_record(const struct db_table *table, size_t index) {
    return table->extent.bytes.data + index * table->record_size;
}

static inline bool db_fail_damaged(struct error *error, const char *part) {
    return fail(error, "damaged: a pointer, count or size in %s is impossible", part);
}

#endif
