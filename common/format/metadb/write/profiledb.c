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

/* Where a thread's block goes on. Without the pointers, it only counts. */
struct block_cursor {
    uint8_t *values, *index;
    struct sparse_counts counts;
    uint32_t next_context; /* one more than the last that had a value */
};

enum {
    MOST_USES = 32,
    PREFETCH_DISTANCE = 128, /* bytes; a CPU does not follow hundreds of blocks by itself */
};

/* Consecutive values that all come from one list. */
struct list_uses {
    uint32_t list;
    size_t count, context_count;
    uint16_t ids[MOST_USES];
    struct {
        uint32_t id, first_use;
    } contexts[MOST_USES];
};

static ALWAYS_INLINE void add_uses(struct block_cursor *cursors, const struct cost_batch *batch,
                                   const struct list_uses *uses, bool writes) {
    struct cost_list list = cost_list_at(batch->lists.items + uses->list);
    size_t count = uses->count;
    size_t context_count = uses->context_count;
    uint32_t first_context = uses->contexts[0].id;
    uint32_t last_context = uses->contexts[context_count - 1].id;
    for (size_t i = 0; i < list.count; i++) {
        struct block_cursor *cursor = &cursors[list.profiles[i]];
        struct sparse_counts before = cursor->counts;
        size_t is_started = cursor->next_context > first_context;
        cursor->next_context = last_context + 1;
        cursor->counts.values = before.values + count;
        cursor->counts.groups = before.groups + context_count - is_started;
        if (!writes)
            continue;
        uint8_t *values = cursor->values;
        uint8_t *index = cursor->index + before.groups * SPARSE_LONG_PAIR;
        uint64_t bits = cost_list_bits(list, i);
        __builtin_prefetch(values + PREFETCH_DISTANCE, 1);
        __builtin_prefetch(index + PREFETCH_DISTANCE, 1);
        for (size_t use = 0; use < count; use++, values += SPARSE_SHORT_PAIR)
            sparse_store_short(values, uses->ids[use], bits);
        cursor->values = values;
        for (size_t at = is_started; at < context_count; at++, index += SPARSE_LONG_PAIR)
            sparse_store_long(index, uses->contexts[at].id,
                              before.values + uses->contexts[at].first_use);
    }
}

/* Takes the batch's cells from `first` to before `end`. */
static ALWAYS_INLINE void add_cells(struct block_cursor *cursors, const struct db_columns *columns,
                                    const struct cost_batch *batch, size_t first, size_t end,
                                    bool writes) {
    struct list_uses uses = {0};
    for (size_t i = first; i < end; i++) {
        const struct batch_cell *cell = cost_batch_cell(batch, i);
        const struct db_metric *metric = &columns->of_metric[cell->metric];
        for (size_t scope = 0; scope < DB_SCOPES; scope++) {
            if (!cell->lists[scope] || !metric->has[scope])
                continue;
            if (uses.count && (cell->lists[scope] != uses.list || uses.count == MOST_USES)) {
                add_uses(cursors, batch, &uses, writes);
                uses.count = uses.context_count = 0;
            }
            if (!uses.count || uses.contexts[uses.context_count - 1].id != cell->context) {
                uses.contexts[uses.context_count].id = cell->context;
                uses.contexts[uses.context_count++].first_use = (uint32_t)uses.count;
            }
            uses.list = cell->lists[scope];
            uses.ids[uses.count++] = metric->ids[scope];
        }
    }
    if (uses.count)
        add_uses(cursors, batch, &uses, writes);
}

static void write_cells(struct block_cursor *cursors, const struct db_columns *columns,
                        const struct cost_batch *batch, size_t first, size_t end) {
    add_cells(cursors, columns, batch, first, end, true);
}

void profiledb_encode(const struct cost_batch *batch, const struct db_columns *columns,
                      struct sparse_blocks *blocks) {
    struct block_cursor cursors[BATCH_MOST_PROFILES] = {0};
    add_cells(cursors, columns, batch, 0, batch->cells.count, false);
    size_t size = 0;
    for (size_t i = 0; i < batch->profile_count; i++)
        size += sparse_block_size(DB_PROFILE, cursors[i].counts);
    sparse_blocks_clear(blocks);
    buffer_start_over(&blocks->bytes, size + 1);
    for (size_t i = 0; i < batch->profile_count; i++) {
        struct sparse_counts counts = cursors[i].counts;
        array_push(&blocks->counts, counts);
        cursors[i] = (struct block_cursor){0};
        cursors[i].values = sparse_blocks_claim(blocks, counts.values * SPARSE_SHORT_PAIR);
        cursors[i].index = sparse_blocks_claim(blocks, counts.groups * SPARSE_LONG_PAIR);
    }
    write_cells(cursors, columns, batch, 0, batch->cells.count);
}

bool profiledb_encode_in_slices(const struct cost_batch *batch, const struct db_columns *columns,
                                db_threads_visitor *visit, void *argument, struct error *error) {
    enum {
        SLICE_CELLS = 32 * 1024
    };
    struct sparse_blocks blocks = {0};
    struct buffer *bytes = &blocks.bytes;
    array_reserve(bytes, SLICE_CELLS * DB_SCOPES * SPARSE_SHORT_PAIR + SPARSE_ALIGNMENT);
    array_reserve(&blocks.index, (batch->cells.count + 1) * SPARSE_LONG_PAIR);
    struct block_cursor cursor = {.index = blocks.index.items};
    bool done = true;
    for (size_t first = 0; done && first < batch->cells.count; first += SLICE_CELLS) {
        cursor.values = bytes->items + bytes->count;
        write_cells(&cursor, columns, batch, first, MIN(first + SLICE_CELLS, batch->cells.count));
        size_t kept = (size_t)(cursor.values - bytes->items) % SPARSE_ALIGNMENT;
        bytes->count = (size_t)(cursor.values - bytes->items) - kept;
        done = visit(&blocks, argument, error);
        memmove(bytes->items, bytes->items + bytes->count, kept);
        bytes->count = kept;
    }
    blocks.index.count = cursor.counts.groups * SPARSE_LONG_PAIR;
    sparse_blocks_close(&blocks, cursor.counts.values, cursor.counts.groups);
    done = done && visit(&blocks, argument, error);
    sparse_blocks_free(&blocks);
    return done;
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
