#include "format/metadb/sparse.h"

static void pad(struct buffer *bytes) {
    array_extend(bytes, db_align(bytes->count, SPARSE_ALIGNMENT));
}

void sparse_blocks_close(struct sparse_blocks *blocks, size_t value_count, size_t group_count) {
    pad(&blocks->bytes);
    array_push(&blocks->headers, (struct sparse_header){value_count, blocks->start, group_count,
                                                        blocks->bytes.count});
    buffer_add(&blocks->bytes, blocks->index.items, blocks->index.count);
    pad(&blocks->bytes);
    blocks->index.count = 0;
    blocks->start = blocks->bytes.count;
}

void sparse_blocks_clear(struct sparse_blocks *blocks) {
    blocks->bytes.count = blocks->headers.count = blocks->index.count = blocks->start = 0;
}

void sparse_blocks_free(struct sparse_blocks *blocks) {
    array_free(&blocks->bytes);
    array_free(&blocks->headers);
    array_free(&blocks->index);
}

void sparse_store_header(uint8_t *record, const struct sparse_header *header, uint64_t base) {
    store_le64(record + SPARSE_VALUE_COUNT_AT, header->value_count);
    store_le64(record + SPARSE_VALUES_AT, base + header->values_at);
    store_le64(record + SPARSE_GROUP_COUNT_AT, header->group_count);
    store_le64(record + SPARSE_INDEX_AT, base + header->index_at);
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

bool sparse_file_open(struct sparse_file *file, struct staging *staging, enum db_file kind,
                      uint64_t start, struct error *error) {
    *file = (struct sparse_file){staging_open(staging, db_file_name(kind), error), kind, start};
    return file->output != NULL;
}

bool sparse_file_append(struct sparse_file *file, struct bytes bytes, struct error *error) {
    file->end += bytes.size;
    return output_write_at(file->output, bytes, file->end - bytes.size, error);
}

bool sparse_file_finish(struct sparse_file *file, struct bytes head, struct error *error) {
    file->end = db_align(file->end, DB_FOOTER_SIZE);
    return sparse_file_append(file, db_footer(file->kind), error) &&
           output_write_at(file->output, head, 0, error) && output_set_aside(file->output, error);
}
