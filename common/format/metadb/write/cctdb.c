#include "format/metadb/write/cctdb.h"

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
static struct accumulator take_column(struct cost_list *list, uint32_t metric, uint8_t *pairs,
                                      bool wants_spread) {
    const struct slab_cost *first = list->at;
    const struct slab_cost *at = first;
    double sum = 0;
    for (const struct slab_cost *end = list->end; at < end && at->metric == metric; at++) {
        sum += at->cost;
        sparse_store_long(pairs, at->profile, bits_of_double(at->cost));
        pairs += SPARSE_LONG_PAIR;
    }
    list->at = at;
    if (!wants_spread)
        return (struct accumulator){(uint64_t)(at - first), .sum = sum};
    struct accumulator total = {0};
    for (; first < at; first++)
        accumulator_add(&total, first->cost);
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
            totals[scope] = take_column(&lists[scope], metric, pairs + count * SPARSE_LONG_PAIR,
                                        columns->statistics & (DB_NORMAL | DB_EXTREMA));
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

enum {
    SHARE_METRICS = 32 / DB_SCOPES
};

static void add_to_shares(struct cctdb_shares *shares, uint32_t context, uint32_t metric,
                          size_t scope, uint32_t values) {
    uint32_t first_metric = metric - metric % SHARE_METRICS;
    if (!shares->count || array_last(shares).context != context ||
        array_last(shares).first_metric != first_metric)
        array_push(shares, (struct cctdb_share){context, .first_metric = first_metric});
    array_last(shares).groups |= 1U << ((size_t)(metric - first_metric) * DB_SCOPES + scope);
    array_last(shares).values += values;
}

void cctdb_list_shares(const struct slab *slab, const struct db_columns *columns,
                       struct cctdb_shares *shares) {
    for (size_t place = 0; place < (size_t)slab->context_count * DB_SCOPES; place++) {
        uint32_t context = slab->first_context + (uint32_t)(place / DB_SCOPES);
        size_t scope = place % DB_SCOPES;
        const struct slab_cost *end = slab->costs.items + slab->starts.items[place + 1];
        for (const struct slab_cost *at = slab->costs.items + slab->starts.items[place];
             at < end;) {
            const struct slab_cost *first = at;
            while (at < end && at->metric == first->metric)
                at++;
            if (columns->of_metric[first->metric].has[scope])
                add_to_shares(shares, context, first->metric, scope, (uint32_t)(at - first));
        }
    }
}

bool cctdb_sizes_add(struct cctdb_sizes *sizes, const struct cctdb_shares *shares) {
    for (size_t i = 0; i < shares->count; i++) {
        const struct cctdb_share *share = &shares->items[i];
        if (share->context >= sizes->counts.count)
            return false;
        struct sparse_counts *counts = &sizes->counts.items[share->context];
        uint32_t *seen =
            id_map_place(&sizes->groups, id_map_key(share->context, share->first_metric));
        counts->values += share->values;
        counts->groups += (uint64_t)__builtin_popcount(share->groups & ~*seen);
        *seen |= share->groups;
    }
    return true;
}

void cctdb_sizes_free(struct cctdb_sizes *sizes) {
    array_free(&sizes->counts);
    id_map_free(&sizes->groups);
}

void cctdb_init(struct cctdb *db, uint32_t id_count, struct output *output,
                struct workers *workers) {
    struct db_section table = sparse_add_head(&db->head, DB_CCT, id_count, SPARSE_HEADER_SIZE);
    db_store_header(db->head.items, DB_CCT, &table);
    db->file =
        (struct sparse_file){DB_CCT, table.position + table.size, {output, .workers = workers}};
}

bool cctdb_place(struct cctdb *db, const struct sparse_count_list *contexts, struct error *error) {
    uint64_t records_at = sparse_table_at(DB_CCT) + db->contexts * SPARSE_HEADER_SIZE;
    db->records.count = 0;
    for (size_t i = 0; i < contexts->count; i++)
        sparse_file_place(&db->file, contexts->items[i],
                          buffer_claim(&db->records, SPARSE_HEADER_SIZE));
    db->contexts += contexts->count;
    return output_write_at(db->file.writer.output, buffer_bytes(&db->records), records_at, error);
}

bool cctdb_write(struct cctdb *db, const struct sparse_blocks *contexts, struct error *error) {
    uint64_t position = db->file.end;
    return cctdb_place(db, &contexts->counts, error) &&
           chunk_writer_put(&db->file.writer, buffer_bytes(&contexts->bytes), position, error);
}

bool cctdb_finish(struct cctdb *db, struct error *error) {
    return sparse_file_finish(&db->file, buffer_bytes(&db->head), error);
}

void cctdb_free(struct cctdb *db) {
    chunk_writer_free(&db->file.writer);
    array_free(&db->head);
    array_free(&db->records);
}
