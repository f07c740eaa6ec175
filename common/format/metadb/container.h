/* What meta.db, profile.db, cct.db and trace.db share: a header with a table of sections, and a
 * footer. All numbers in these files are little-endian. Nothing here owns memory. */
#ifndef FORMAT_METADB_CONTAINER_H
#define FORMAT_METADB_CONTAINER_H

#include "base/buffer.h"

enum db_file {
    DB_META,
    DB_PROFILE,
    DB_CCT,
    DB_TRACE,
};

enum {
    DB_FOOTER_SIZE = 8
};

struct db_section {
    uint64_t position, size;
};

const char *db_file_name(enum db_file file); /* such as "meta.db" */

/* With its table of sections; a multiple of 8. */
size_t db_header_size(enum db_file file);

/* Fills db_header_size() bytes. `sections` has one item for each section of that file. */
void db_store_header(uint8_t *header, enum db_file file, const struct db_section *sections);

/* The last DB_FOOTER_SIZE bytes of the file. */
struct bytes db_footer(enum db_file file);

/* Rounds up to a multiple of `alignment`, a power of two. */
static inline uint64_t db_align(uint64_t position, uint64_t alignment) {
    return (position + alignment - 1) & ~(alignment - 1);
}

#endif
