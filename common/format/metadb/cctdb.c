#include "format/metadb/cctdb.h"

/* What is left of a context's costs in one scope. */
struct cost_list {
    const struct slab_cost *at, *end;
};

static uint32_t least_metric(const struct cost_list lists[DB_SCOPES]) {
    uint32_t metric = UINT32_MAX;
    for (size_t scope = 0; scope < DB_SCOPES; scope++) {
        if (lists[scope].at < lists[scope].end)
            metric = MIN(metric, lists[scope].at->metric);
    }
    return metric;
}

/* Moves the costs of one metric from the list to `pairs`. */
static struct accumulator take_column(struct cost_list *list, uint32_t metric, uint8_t *pairs) {
    struct accumulator total = {0};
    const struct slab_cost *at = list->at;
    for (const struct slab_cost *end = list->end; at < end && at->metric == metric; at++) {
        double cost = at->cost;
        struct accumulator one = accumulator_of(cost);
        accumulator_join(&total, &one);
        sparse_store_long(pairs, at->profile, bits_of_double(cost));
        pairs += SPARSE_LONG_PAIR;
    }
    list->at = at;
    return total;
}

static void encode_context(const struct slab *slab, uint32_t offset,
                           const struct db_columns *columns, struct sparse_blocks *blocks,
                           struct summary_piece *summary) {
    const size_t *starts = slab->starts.items + (size_t)offset * DB_SCOPES;
    struct cost_list lists[DB_SCOPES];
    for (size_t scope = 0; scope < DB_SCOPES; scope++)
        lists[scope] = (struct cost_list){slab->costs.items + starts[scope],
                                          slab->costs.items + starts[scope + 1]};
    array_reserve(&blocks->bytes,
                  blocks->bytes.count + (starts[DB_SCOPES] - starts[0]) * SPARSE_LONG_PAIR);
    uint8_t *pairs = blocks->bytes.items + blocks->bytes.count;
    size_t count = 0;
    for (uint32_t metric; (metric = least_metric(lists)) != UINT32_MAX;) {
        const struct db_metric *stored = &columns->of_metric[metric];
        struct accumulator totals[DB_SCOPES];
        for (size_t scope = 0; scope < DB_SCOPES; scope++) {
            totals[scope] = take_column(&lists[scope], metric, pairs + count * SPARSE_LONG_PAIR);
            if (!totals[scope].count || !stored->has[scope])
                continue;
            sparse_store_short(buffer_claim(&blocks->index, SPARSE_SHORT_PAIR), stored->ids[scope],
                               count);
            count += totals[scope].count;
        }
        summary_piece_add(summary, columns, slab->first_context + offset, metric, totals);
    }
    blocks->bytes.count += count * SPARSE_LONG_PAIR;
    sparse_blocks_close(blocks, count, blocks->index.count / SPARSE_SHORT_PAIR);
}

void cctdb_encode(const struct slab *slab, const struct db_columns *columns,
                  struct sparse_blocks *blocks, struct summary_piece *summary) {
    for (uint32_t offset = 0; offset < slab->context_count; offset++)
        encode_context(slab, offset, columns, blocks, summary);
}

bool cctdb_open(struct cctdb *db, struct staging *staging, uint32_t id_count, struct error *error) {
    struct db_section table = sparse_add_head(&db->head, DB_CCT, id_count, SPARSE_HEADER_SIZE);
    db_store_header(db->head.items, DB_CCT, &table);
    return sparse_file_open(&db->file, staging, DB_CCT, table.position + table.size, error);
}

bool cctdb_write(struct cctdb *db, const struct sparse_blocks *blocks, struct error *error) {
    uint64_t records_at = sparse_table_at(DB_CCT) + db->contexts * SPARSE_HEADER_SIZE;
    db->records.count = 0;
    for (size_t i = 0; i < blocks->headers.count; i++)
        sparse_store_header(buffer_claim(&db->records, SPARSE_HEADER_SIZE),
                            &blocks->headers.items[i], db->file.end);
    db->contexts += blocks->headers.count;
    return output_write_at(db->file.output, buffer_bytes(&db->records), records_at, error) &&
           sparse_file_append(&db->file, buffer_bytes(&blocks->bytes), error);
}

bool cctdb_finish(struct cctdb *db, struct error *error) {
    return sparse_file_finish(&db->file, buffer_bytes(&db->head), error);
}

void cctdb_free(struct cctdb *db) {
    array_free(&db->head);
    array_free(&db->records);
}
