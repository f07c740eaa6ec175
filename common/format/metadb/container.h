/* What meta.db, profile.db, cct.db and trace.db share: a header with a table of sections, and a
 * footer. Nothing here owns memory. */
#ifndef FORMAT_METADB_CONTAINER_H
#define FORMAT_METADB_CONTAINER_H

#include "base/buffer.h"
#include "format/metadb/layout.h"

#define DB_META_FILE "meta.db"

enum db_file {
    DB_META,
    DB_PROFILE,
    DB_CCT,
    DB_TRACE,
};

enum {
    DB_MAJOR_VERSION = 4,
    DB_MINOR_VERSION = 0,
    DB_FOOTER_SIZE = 8,
};

struct db_section {
    uint64_t position, size;
};

const char *db_file_name(enum db_file file); /* such as "meta.db" */

bool db_has_magic(struct bytes start, enum db_file file);
size_t db_section_count(enum db_file file);

/* With its table of sections; a multiple of 8. */
size_t db_header_size(enum db_file file);

/* Fills db_header_size() bytes. `sections` has one item for each section of that file. */
void db_store_header(uint8_t *header, enum db_file file, const struct db_section *sections);

struct db_section db_load_section(const uint8_t *header, size_t index);

/* Fills the header of a section whose records start at `position`. */
void db_store_table(uint8_t *header, uint64_t position, size_t count, size_t record_size);

/* Appends a record of zeros for the caller to fill, before the buffer changes again. */
static inline uint8_t *db_add_record(struct buffer *buffer, size_t size) {
    return memset(buffer_claim(buffer, size), 0, size);
}

/* The last DB_FOOTER_SIZE bytes of the file. */
struct bytes db_footer(enum db_file file);

/* Rounds up to a multiple of `alignment`, a power of two. */
static inline uint64_t db_align(uint64_t position, uint64_t alignment) {
    return (position + alignment - 1) & ~(alignment - 1);
}

#endif
