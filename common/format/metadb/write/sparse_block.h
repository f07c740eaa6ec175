/* The sparse value blocks of profile.db and cct.db. Both are values with a key, followed by an
 * index that says where each group of them starts. A zeroed struct is empty; it owns its buffers.
 */
#ifndef FORMAT_METADB_WRITE_SPARSE_BLOCK_H
#define FORMAT_METADB_WRITE_SPARSE_BLOCK_H

#include "base/chunk_writer.h"
#include "format/metadb/container.h"

struct sparse_header {
    uint64_t value_count, values_at;
    uint64_t group_count, index_at;
};

/* What the size of a block follows from. */
struct sparse_counts {
    uint64_t values, groups;
};

struct sparse_count_list {
    struct sparse_counts *items;
    size_t count, capacity;
};

/* Consecutive blocks. */
struct sparse_blocks {
    struct buffer bytes;
    struct sparse_count_list counts;
    struct buffer index; /* of the open block */
};

static inline void sparse_store_short(uint8_t *pair, uint16_t key, uint64_t bits) {
    store_le16(pair, key);
    store_le64(pair + sizeof key, bits);
}

static inline void sparse_store_long(uint8_t *pair, uint32_t key, uint64_t bits) {
    store_le32(pair, key);
    store_le64(pair + sizeof key, bits);
}

/* Appends room for the values or the index of a block, and its padding. */
uint8_t *sparse_blocks_claim(struct sparse_blocks *blocks, size_t size);

/* Appends the index to the values. */
void sparse_blocks_close(struct sparse_blocks *blocks, size_t value_count, size_t group_count);

void sparse_blocks_clear(struct sparse_blocks *blocks);
void sparse_blocks_free(struct sparse_blocks *blocks);

/* In profile.db or cct.db, with its padding. */
uint64_t sparse_block_size(enum db_file kind, struct sparse_counts counts);

struct sparse_header sparse_load_header(const uint8_t *record);

/* In both files the first section is a table of records, each led by the header of a block. This
 * appends room for the file's header and all that precedes those records, and gives the section. */
struct db_section sparse_add_head(struct buffer *head, enum db_file kind, size_t count,
                                  size_t record_size);
uint64_t sparse_table_at(enum db_file kind);

struct sparse_file {
    enum db_file kind;
    uint64_t end; /* of the blocks that have been placed */
    struct chunk_writer writer;
};

/* Gives the next block its place, and stores its header. */
void sparse_file_place(struct sparse_file *file, struct sparse_counts counts, uint8_t *record);

/* Adds the first bytes of the file and its footer. The caller then commits the output. */
bool sparse_file_finish(struct sparse_file *file, struct bytes head, struct error *error);

#endif
