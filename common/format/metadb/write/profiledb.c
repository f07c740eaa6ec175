#include "format/metadb/write/profiledb.h"

#include "format/metadb/container.h"

static uint64_t hash_number(uint64_t hash, uint64_t number) {
    uint8_t bytes[sizeof number];
    store_le64(bytes, number);
    return hash_bytes((struct bytes){bytes, sizeof bytes}, hash);
}

/* `prefix` is the hash of the identifiers before this one. */
static uint64_t logical_id(struct db_tuples *tuples, const struct identifier *identifier,
                           uint64_t prefix) {
    bool is_local = identifier->mode == IDENTIFIER_NUMBERED_LOCALLY;
    if (!is_local && identifier->mode != IDENTIFIER_NUMBERED_GLOBALLY)
        return identifier->logical;
    uint64_t series = hash_number(is_local ? prefix : 0, identifier->kind);
    uint32_t *number = id_map_place(&tuples->numbers, hash_number(series, identifier->physical));
    if (!*number)
        *number = ++*id_map_place(&tuples->counts, series);
    return *number - 1;
}

bool db_tuples_add(struct db_tuples *tuples, const struct profile *profile, struct error *error) {
    /* Hatchet needs a NODE in every tuple if any has one. */
    const struct identifier sum[] = {
        {IDENTIFIER_NODE, IDENTIFIER_NUMBERED_LOCALLY, 0, 0},
        {IDENTIFIER_SUMMARY, IDENTIFIER_LOGICAL_ONLY, 0, profile->summed_threads},
    };
    const struct identifier *tuple = profile->is_sum ? sum : profile->tuple.items;
    size_t length = profile->is_sum ? LENGTH(sum) : profile->tuple.count;
    /* Viewers keep a table with one place for each kind. */
    if (length > IDENTIFIER_KINDS)
        return fail(error, "its identifier tuple has more than %d parts", IDENTIFIER_KINDS);
    struct buffer *section = &tuples->section;
    array_push(&tuples->offsets, section->count);
    store_le16(db_add_record(section, TUPLE_HEADER_SIZE) + TUPLE_COUNT_AT, (uint16_t)length);
    uint64_t prefix = 0;
    for (size_t i = 0; i < length; i++) {
        const struct identifier *identifier = &tuple[i];
        if (identifier->kind >= IDENTIFIER_KINDS)
            return fail(error, "unknown kind %d of identifier", identifier->kind);
        bool is_physical = identifier->mode != IDENTIFIER_LOGICAL_ONLY;
        uint64_t logical = logical_id(tuples, identifier, prefix);
        uint64_t physical = is_physical ? identifier->physical : logical;
        uint8_t *record = db_add_record(section, IDENTIFIER_SIZE);
        record[IDENTIFIER_KIND_AT] = (uint8_t)identifier->kind;
        store_le16(record + IDENTIFIER_FLAGS_AT, is_physical ? IDENTIFIER_IS_PHYSICAL : 0);
        store_le32(record + IDENTIFIER_LOGICAL_AT, (uint32_t)logical);
        store_le64(record + IDENTIFIER_PHYSICAL_AT, physical);
        prefix = hash_number(hash_number(prefix, identifier->kind), physical);
    }
    return true;
}

void db_tuples_free(struct db_tuples *tuples) {
    array_free(&tuples->section);
    array_free(&tuples->offsets);
    id_map_free(&tuples->numbers);
    id_map_free(&tuples->counts);
}

static void merge(const uint64_t *left, const uint64_t *middle, const uint64_t *end, uint64_t *to) {
    enum {
        STRIDE = 16
    };
    const uint64_t *right = middle;
    while (left < middle && right < end) {
        /* Often one run has only a few contexts, whose ids in the database are out of turn. */
        for (; end - right > STRIDE && right[STRIDE] < *left; right += STRIDE, to += STRIDE)
            memcpy(to, right, STRIDE * sizeof *to);
        for (; middle - left > STRIDE && left[STRIDE] < *right; left += STRIDE, to += STRIDE)
            memcpy(to, left, STRIDE * sizeof *to);
        bool is_left = *left < *right;
        *to++ = is_left ? *left : *right;
        left += is_left;
        right += !is_left;
    }
    memcpy(to, left, (size_t)(middle - left) * sizeof *to);
    memcpy(to + (middle - left), right, (size_t)(end - right) * sizeof *to);
}

/* Returns keys that rise with the context and then the metric; their low halves are positions of
 * cells. Read backwards, the cells are a sorted run for each metric, so the runs are merged. */
static const uint64_t *order_by_context(struct thread_blocks *threads, const struct cell *cells,
                                        size_t count) {
    array_reserve(&threads->order, count);
    array_reserve(&threads->other_order, count);
    array_reserve(&threads->run_ends, count + 1);
    uint64_t *keys = threads->order.items;
    uint64_t *merged = threads->other_order.items;
    size_t *ends = threads->run_ends.items;
    size_t runs = 0;
    for (size_t i = 0; i < count; i++) {
        keys[i] = (uint64_t)cells[count - 1 - i].context << 32 | (count - 1 - i);
        if (i > 0 && keys[i] < keys[i - 1])
            ends[runs++] = i;
    }
    ends[runs++] = count;
    for (; runs > 1; runs = (runs + 1) / 2) {
        for (size_t run = 0, start = 0; run < runs; run += 2) {
            size_t end = ends[MIN(run + 1, runs - 1)];
            merge(keys + start, keys + ends[run], keys + end, merged + start);
            start = ends[run / 2] = end;
        }
        uint64_t *spare = keys;
        keys = merged;
        merged = spare;
    }
    return keys;
}

void thread_blocks_open(struct thread_blocks *threads, const struct cell *cells, size_t count) {
    threads->next = order_by_context(threads, cells, count);
    threads->end = threads->next + count;
    threads->value_count = 0;
    threads->last_context = UINT32_MAX;
}

/* Every pair is stored, and then kept or overwritten: which costs are zero cannot be predicted. */
bool thread_blocks_add_slice(struct thread_blocks *threads, const struct db_columns *columns,
                             const struct cell *cells, size_t most) {
    struct sparse_blocks *blocks = &threads->blocks;
    const uint64_t *order = threads->next;
    size_t count = MIN((size_t)(threads->end - order), most);
    size_t earlier_values = threads->value_count;
    array_reserve(&blocks->bytes, blocks->bytes.count + count * DB_SCOPES * SPARSE_SHORT_PAIR);
    array_reserve(&blocks->index, blocks->index.count + count * SPARSE_LONG_PAIR);
    uint8_t *values = blocks->bytes.items + blocks->bytes.count;
    uint8_t *index = blocks->index.items;
    const struct db_metric *metrics = columns->of_metric;
    size_t value_count = 0;
    size_t context_count = blocks->index.count / SPARSE_LONG_PAIR;
    uint32_t last_context = threads->last_context;
    for (size_t i = 0; i < count; i++) {
        const struct cell *cell = &cells[(uint32_t)order[i]];
        const struct db_metric *metric = &metrics[cell->metric];
        const double costs[DB_SCOPES] = DB_COSTS(cell);
        uint32_t context = cell->context;
        size_t first = value_count;
        size_t first_scope = db_first_scope(cell);
#pragma GCC unroll DB_SCOPES
        for (size_t scope = 0; scope < DB_SCOPES; scope++) {
            if (scope < first_scope)
                continue;
            sparse_store_short(values + value_count * SPARSE_SHORT_PAIR, metric->ids[scope],
                               bits_of_double(costs[scope]));
            value_count += metric->has[scope] & db_is_stored(costs[scope]);
        }
        if (value_count == first)
            continue;
        sparse_store_long(index + context_count * SPARSE_LONG_PAIR, context,
                          earlier_values + first);
        context_count += context != last_context;
        last_context = context;
    }
    blocks->bytes.count += value_count * SPARSE_SHORT_PAIR;
    blocks->index.count = context_count * SPARSE_LONG_PAIR;
    threads->value_count += value_count;
    threads->last_context = last_context;
    threads->next += count;
    if (threads->next < threads->end)
        return true;
    sparse_blocks_close(blocks, threads->value_count, context_count);
    return false;
}

void thread_blocks_add(struct thread_blocks *threads, const struct db_columns *columns,
                       const struct cell *cells, size_t count) {
    thread_blocks_open(threads, cells, count);
    thread_blocks_add_slice(threads, columns, cells, count);
}

void thread_blocks_free(struct thread_blocks *threads) {
    sparse_blocks_free(&threads->blocks);
    array_free(&threads->order);
    array_free(&threads->other_order);
    array_free(&threads->run_ends);
}

void summary_piece_add(struct summary_piece *piece, const struct db_columns *columns,
                       uint32_t context, uint32_t metric,
                       const struct accumulator costs[DB_SCOPES]) {
    const struct db_metric *stored = &columns->of_metric[metric];
    size_t start = piece->values.count;
    for (size_t position = 0; position < columns->partial_count; position++) {
        for (enum db_scope scope = 0; scope < DB_SCOPES; scope++) {
            double value = db_partial_value(stored, columns->partials[position], &costs[scope],
                                            costs[DB_EXECUTION].count);
            if (stored->has[scope] && db_is_stored(value))
                sparse_store_short(buffer_claim(&piece->values, SPARSE_SHORT_PAIR),
                                   db_statistic_id(stored, scope, position), bits_of_double(value));
        }
    }
    bool is_new = !piece->contexts.count || array_last(&piece->contexts).id != context;
    if (is_new && piece->values.count > start)
        array_push(&piece->contexts, (struct summary_context){context, start / SPARSE_SHORT_PAIR});
}

void summary_piece_clear(struct summary_piece *piece) {
    piece->values.count = piece->contexts.count = 0;
}

void summary_piece_free(struct summary_piece *piece) {
    array_free(&piece->values);
    array_free(&piece->contexts);
}

/* Profile 0 is the summary. */
static uint8_t *record_of(const struct profiledb *db, size_t profile) {
    return db->head.items + sparse_table_at(DB_PROFILE) + profile * PROFILE_RECORD_SIZE;
}

void profiledb_init(struct profiledb *db, const struct db_tuples *tuples, struct output *output,
                    struct workers *workers) {
    size_t count = tuples->offsets.count + 1;
    struct db_section sections[PROFILES_SECTIONS] = {
        sparse_add_head(&db->head, DB_PROFILE, count, PROFILE_RECORD_SIZE)};
    sections[PROFILES_TUPLES].position =
        sections[PROFILES_TABLE].position + sections[PROFILES_TABLE].size;
    sections[PROFILES_TUPLES].size = tuples->section.count;
    array_extend(&db->head, sections[PROFILES_TUPLES].position);
    buffer_add(&db->head, tuples->section.items, tuples->section.count);
    db_store_header(db->head.items, DB_PROFILE, sections);
    store_le32(record_of(db, 0) + PROFILE_FLAGS_AT, PROFILE_IS_SUMMARY);
    for (size_t i = 0; i < tuples->offsets.count; i++)
        store_le64(record_of(db, i + 1) + PROFILE_TUPLE_AT,
                   sections[PROFILES_TUPLES].position + tuples->offsets.items[i]);
    db->file = (struct sparse_file){DB_PROFILE, db->head.count, {output, .workers = workers}};
}

void profiledb_place_threads(struct profiledb *db, const struct sparse_count_list *threads) {
    for (size_t i = 0; i < threads->count; i++)
        sparse_file_place(&db->file, threads->items[i], record_of(db, ++db->threads));
}

bool profiledb_write_threads(struct profiledb *db, const struct sparse_blocks *threads,
                             struct error *error) {
    uint64_t position = db->file.end + db->unplaced;
    db->unplaced = threads->counts.count ? 0 : db->unplaced + threads->bytes.count;
    profiledb_place_threads(db, &threads->counts);
    return chunk_writer_put(&db->file.writer, buffer_bytes(&threads->bytes), position, error);
}

bool profiledb_write_summary(struct profiledb *db, const struct summary_piece *piece,
                             struct error *error) {
    for (size_t i = 0; i < piece->contexts.count; i++) {
        const struct summary_context *context = &piece->contexts.items[i];
        sparse_store_long(buffer_claim(&db->summary_index, SPARSE_LONG_PAIR), context->id,
                          db->summary_values + context->first_value);
    }
    uint64_t position = db->file.end + db->summary_values * SPARSE_SHORT_PAIR;
    db->summary_values += piece->values.count / SPARSE_SHORT_PAIR;
    return chunk_writer_put(&db->file.writer, buffer_bytes(&piece->values), position, error);
}

bool profiledb_finish(struct profiledb *db, struct error *error) {
    struct sparse_counts summary = {db->summary_values, db->summary_index.count / SPARSE_LONG_PAIR};
    sparse_file_place(&db->file, summary, record_of(db, 0));
    uint64_t index_at = sparse_load_header(record_of(db, 0)).index_at;
    return chunk_writer_put(&db->file.writer, buffer_bytes(&db->summary_index), index_at, error) &&
           sparse_file_finish(&db->file, buffer_bytes(&db->head), error);
}

void profiledb_free(struct profiledb *db) {
    chunk_writer_free(&db->file.writer);
    array_free(&db->head);
    array_free(&db->summary_index);
}
