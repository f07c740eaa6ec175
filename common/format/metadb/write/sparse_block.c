#include "format/metadb/write/sparse_block.h"

static void pad(struct buffer *bytes) {
    array_extend(bytes, db_align(bytes->count, SPARSE_ALIGNMENT));
}

uint8_t *sparse_blocks_claim(struct sparse_blocks *blocks, size_t size) {
    size_t start = blocks->bytes.count;
    buffer_claim(&blocks->bytes, size);
    pad(&blocks->bytes);
    return blocks->bytes.items + start;
}

void sparse_blocks_close(struct sparse_blocks *blocks, size_t value_count, size_t group_count) {
    pad(&blocks->bytes);
    array_push(&blocks->counts, (struct sparse_counts){value_count, group_count});
    buffer_add(&blocks->bytes, blocks->index.items, blocks->index.count);
    pad(&blocks->bytes);
    blocks->index.count = 0;
}

void sparse_blocks_clear(struct sparse_blocks *blocks) {
    blocks->bytes.count = blocks->counts.count = blocks->index.count = 0;
}

void sparse_blocks_free(struct sparse_blocks *blocks) {
    array_free(&blocks->bytes);
    array_free(&blocks->counts);
    array_free(&blocks->index);
}

static uint64_t values_size(enum db_file kind, struct sparse_counts counts) {
    uint64_t pair = kind == DB_CCT ? SPARSE_LONG_PAIR : SPARSE_SHORT_PAIR;
    return db_align(counts.values * pair, SPARSE_ALIGNMENT);
}

uint64_t sparse_block_size(enum db_file kind, struct sparse_counts counts) {
    uint64_t pair = kind == DB_CCT ? SPARSE_SHORT_PAIR : SPARSE_LONG_PAIR;
    return values_size(kind, counts) + db_align(counts.groups * pair, SPARSE_ALIGNMENT);
}

struct sparse_header sparse_load_header(const uint8_t *record) {
    return (struct sparse_header){
        .value_count = load_le64(record + SPARSE_VALUE_COUNT_AT),
        .values_at = load_le64(record + SPARSE_VALUES_AT),
        .group_count = load_le32(record + SPARSE_GROUP_COUNT_AT),
        .index_at = load_le64(record + SPARSE_INDEX_AT),
    };
}

uint64_t sparse_table_at(enum db_file kind) {
    return db_header_size(kind) + TABLE_HEADER_SIZE;
}

struct db_section sparse_add_head(struct buffer *head, enum db_file kind, size_t count,
                                  size_t record_size) {
    array_extend(head, db_header_size(kind));
    db_store_table(db_add_record(head, TABLE_HEADER_SIZE), sparse_table_at(kind), count,
                   record_size);
    return (struct db_section){db_header_size(kind), TABLE_HEADER_SIZE + count * record_size};
}

void sparse_file_place(struct sparse_file *file, struct sparse_counts counts, uint8_t *record) {
    store_le64(record + SPARSE_VALUE_COUNT_AT, counts.values);
    store_le64(record + SPARSE_VALUES_AT, file->end);
    store_le64(record + SPARSE_GROUP_COUNT_AT, counts.groups);
    store_le64(record + SPARSE_INDEX_AT, file->end + values_size(file->kind, counts));
    file->end += sparse_block_size(file->kind, counts);
}

bool sparse_file_finish(struct sparse_file *file, struct bytes head, struct error *error) {
    uint64_t footer_at = db_align(file->end, DB_FOOTER_SIZE);
    return chunk_writer_put(&file->writer, db_footer(file->kind), footer_at, error) &&
           chunk_writer_put(&file->writer, head, 0, error) &&
           chunk_writer_flush(&file->writer, error) && output_set_aside(file->writer.output, error);
}
