/* The sparse value blocks of profile.db and cct.db. Both are values with a key, followed by an
 * index that says where each group of them starts. A zeroed struct is empty; it owns its buffers.
 */
#ifndef FORMAT_METADB_SPARSE_H
#define FORMAT_METADB_SPARSE_H

#include "base/staging.h"
#include "format/metadb/container.h"

struct sparse_header {
    uint64_t value_count, values_at;
    uint64_t group_count, index_at;
};

/* Consecutive blocks, with positions from the start of `bytes`. */
struct sparse_blocks {
    struct buffer bytes;
    ARRAY(struct sparse_header) headers;
    struct buffer index; /* of the open block */
    size_t start;        /* of the open block */
};

static inline void sparse_store_short(uint8_t *pair, uint16_t key, uint64_t bits) {
    store_le16(pair, key);
    store_le64(pair + sizeof key, bits);
}

static inline void sparse_store_long(uint8_t *pair, uint32_t key, uint64_t bits) {
    store_le32(pair, key);
    store_le64(pair + sizeof key, bits);
}

/* Appends the index to the values, and the block to the headers. */
void sparse_blocks_close(struct sparse_blocks *blocks, size_t value_count, size_t group_count);

void sparse_blocks_clear(struct sparse_blocks *blocks);
void sparse_blocks_free(struct sparse_blocks *blocks);

/* For a block whose positions count from `base`. */
void sparse_store_header(uint8_t *record, const struct sparse_header *header, uint64_t base);
struct sparse_header sparse_load_header(const uint8_t *record);

/* In both files the first section is a table of records, each led by the header of a block. This
 * appends room for the file's header and all that precedes those records, and gives the section. */
struct db_section sparse_add_head(struct buffer *head, enum db_file kind, size_t count,
                                  size_t record_size);
uint64_t sparse_table_at(enum db_file kind);

struct sparse_file {
    struct output *output; /* the staging's */
    enum db_file kind;
    uint64_t end; /* of the blocks so far */
};

/* The blocks start at `start`. */
bool sparse_file_open(struct sparse_file *file, struct staging *staging, enum db_file kind,
                      uint64_t start, struct error *error);
bool sparse_file_append(struct sparse_file *file, struct bytes bytes, struct error *error);

/* Adds the first bytes of the file and its footer. */
bool sparse_file_finish(struct sparse_file *file, struct bytes head, struct error *error);

#endif
