#include "format/metadb/write/cctdb.h"

/* The cells of all batches for one context and metric. */
struct cell_group {
    const struct slab_cell *first, *end;
};

static struct cell_group group_at(const struct slab *slab, size_t position) {
    const struct slab_cell *first = &slab->cells.items[position];
    const struct slab_cell *end = first + 1;
    while (end < slab->cells.items + slab->cells.count &&
           end->cell.context == first->cell.context && end->cell.metric == first->cell.metric)
        end++;
    return (struct cell_group){first, end};
}

/* Puts the group's costs in one scope after the bytes, without counting them in. */
static struct accumulator store_column(const struct slab *slab, struct cell_group group,
                                       size_t scope, struct buffer *bytes, bool wants_spread) {
    size_t count = 0;
    double sum = 0;
    for (const struct slab_cell *at = group.first; at < group.end; at++) {
        if (!at->cell.lists[scope])
            continue;
        struct cost_list list = cost_list_at(slab->bytes.items + at->cell.lists[scope]);
        uint32_t first_profile = at->first_profile;
        array_reserve(bytes, bytes->count + (count + list.count) * SPARSE_LONG_PAIR);
        uint8_t *pair = bytes->items + bytes->count + count * SPARSE_LONG_PAIR;
        for (size_t i = 0; i < list.count; i++, pair += SPARSE_LONG_PAIR) {
            uint64_t bits = cost_list_bits(list, i);
            sparse_store_long(pair, first_profile + list.profiles[i], bits);
            sum += double_of_bits(bits);
        }
        count += list.count;
    }
    if (!wants_spread)
        return (struct accumulator){count, .sum = sum};
    struct accumulator total = {0};
    for (size_t i = 0, at = bytes->count + sizeof(uint32_t); i < count; i++, at += SPARSE_LONG_PAIR)
        accumulator_add(&total, double_of_bits(load_le64(bytes->items + at)));
    return total;
}

/* Takes the cells from `position` on that are of the context, and gives the position after them. */
static size_t encode_context(const struct slab *slab, size_t position, uint32_t context,
                             const struct db_columns *columns, struct sparse_blocks *blocks,
                             struct summary_piece *summary) {
    size_t count = 0;
    while (position < slab->cells.count && slab->cells.items[position].cell.context == context) {
        struct cell_group group = group_at(slab, position);
        const struct db_metric *stored = &columns->of_metric[group.first->cell.metric];
        struct accumulator totals[DB_SCOPES];
        for (size_t scope = 0; scope < DB_SCOPES; scope++) {
            totals[scope] = store_column(slab, group, scope, &blocks->bytes,
                                         columns->statistics & (DB_NORMAL | DB_EXTREMA));
            if (!totals[scope].count || !stored->has[scope])
                continue;
            sparse_store_short(buffer_claim(&blocks->index, SPARSE_SHORT_PAIR), stored->ids[scope],
                               count);
            blocks->bytes.count += totals[scope].count * SPARSE_LONG_PAIR;
            count += totals[scope].count;
        }
        summary_piece_add(summary, columns, context, group.first->cell.metric, totals);
        position += (size_t)(group.end - group.first);
    }
    sparse_blocks_close(blocks, count, blocks->index.count / SPARSE_SHORT_PAIR);
    return position;
}

void cctdb_encode(const struct slab *slab, const struct db_columns *columns,
                  struct sparse_blocks *blocks, struct summary_piece *summary) {
    size_t position = 0;
    for (uint32_t offset = 0; offset < slab->context_count; offset++)
        position =
            encode_context(slab, position, slab->first_context + offset, columns, blocks, summary);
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
    for (size_t i = 0; i < slab->cells.count; i++) {
        const struct batch_cell *cell = &slab->cells.items[i].cell;
        for (size_t scope = 0; scope < DB_SCOPES; scope++) {
            if (cell->lists[scope] && columns->of_metric[cell->metric].has[scope])
                add_to_shares(shares, cell->context, cell->metric, scope,
                              (uint32_t)cost_list_at(slab->bytes.items + cell->lists[scope]).count);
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
