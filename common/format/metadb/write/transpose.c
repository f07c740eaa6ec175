#include "format/metadb/write/transpose.h"

/* A piece is a series of segments, each with what one batch has in one range: the first profile and
 * the size of the rest, and then the cells. A cell is its context within the range, its metric, a
 * byte with a code for each scope, and the lists that are new. */
enum list_code {
    LIST_NONE,
    LIST_NEW,
    LIST_AS_BEFORE,
};

enum {
    SEGMENT_SIZE_AT = 4,
    SEGMENT_HEADER_SIZE = 8,
    CELL_METRIC_AT = 2,
    CELL_CODES_AT = 4,
    CELL_HEADER_SIZE = 5,
    CODE_BITS = 2,
    MOST_RANGE_CONTEXTS = 1 << 13,
};

void ranges_cut(struct range_starts *starts, const uint64_t *weights, uint32_t id_count,
                uint64_t range_weight) {
    array_push(starts, 0);
    uint64_t weight = 0;
    for (uint32_t id = 0; id < id_count; id++) {
        if (weight >= range_weight || id - array_last(starts) == MOST_RANGE_CONTEXTS) {
            array_push(starts, id);
            weight = 0;
        }
        weight += weights[id];
    }
    array_push(starts, id_count);
}

void transposer_open(struct transposer *transposer, const char *directory, size_t metric_count,
                     const uint32_t *starts, size_t count) {
    *transposer = (struct transposer){.metric_count = metric_count, .spool.directory = directory};
    array_push(&transposer->piece_starts, 0);
    for (size_t i = 0; i <= count; i++)
        array_push(&transposer->range_starts, starts[i]);
}

void transposer_close(struct transposer *transposer) {
    spool_close(&transposer->spool);
    array_free(&transposer->range_starts);
    array_free(&transposer->piece_starts);
}

/* `last` is the list that came before in the segment. */
static void add_cell(struct buffer *bytes, const struct cost_batch *batch,
                     const struct batch_cell *cell, uint32_t first_context, uint32_t *last) {
    size_t start = bytes->count;
    unsigned codes = 0;
    buffer_claim(bytes, CELL_HEADER_SIZE);
    for (unsigned scope = 0; scope < DB_SCOPES; scope++) {
        uint32_t list = cell->lists[scope];
        enum list_code code = !list ? LIST_NONE : list == *last ? LIST_AS_BEFORE : LIST_NEW;
        codes |= code << CODE_BITS * scope;
        if (code == LIST_NEW) {
            const uint8_t *from = batch->lists.items + list;
            buffer_add(bytes, from, cost_list_size(cost_list_at(from).count));
            *last = list;
        }
    }
    store_le16(bytes->items + start, (uint16_t)(cell->context - first_context));
    store_le16(bytes->items + start + CELL_METRIC_AT, (uint16_t)cell->metric);
    bytes->items[start + CELL_CODES_AT] = (uint8_t)codes;
}

void transposer_cut(const struct transposer *transposer, const struct cost_batch *batch,
                    uint32_t first_profile, struct transposer_run *run) {
    const uint32_t *starts = transposer->range_starts.items;
    struct buffer *bytes = &run->pieces;
    bytes->count = run->piece_ends.count = 0;
    for (size_t range = 0, i = 0; range < transposer_ranges(transposer); range++) {
        size_t start = bytes->count;
        uint32_t last = 0;
        buffer_claim(bytes, SEGMENT_HEADER_SIZE);
        for (; i < batch->cells.count && cost_batch_cell(batch, i)->context < starts[range + 1];
             i++)
            add_cell(bytes, batch, cost_batch_cell(batch, i), starts[range], &last);
        size_t size = bytes->count - start - SEGMENT_HEADER_SIZE;
        store_le32(bytes->items + start, first_profile);
        store_le32(bytes->items + start + SEGMENT_SIZE_AT, (uint32_t)size);
        if (size == 0)
            bytes->count = start;
        array_push(&run->piece_ends, bytes->count);
    }
}

bool transposer_store(struct transposer *transposer, const struct transposer_run *run,
                      struct error *error) {
    for (size_t range = 0; range < run->piece_ends.count; range++)
        array_push(&transposer->piece_starts,
                   transposer->spool.size + run->piece_ends.items[range]);
    return spool_append(&transposer->spool, buffer_bytes(&run->pieces), error);
}

bool transposer_store_piece(struct transposer *transposer, struct bytes piece,
                            struct error *error) {
    array_push(&transposer->piece_starts, transposer->spool.size + piece.size);
    return spool_append(&transposer->spool, piece, error);
}

static bool read_pieces(const struct transposer *transposer, size_t range, struct buffer *bytes,
                        struct error *error) {
    const uint64_t *starts = transposer->piece_starts.items;
    bytes->count = 0;
    for (size_t piece = range; piece + 1 < transposer->piece_starts.count;
         piece += transposer_ranges(transposer)) {
        size_t size = starts[piece + 1] - starts[piece];
        if (!spool_read(&transposer->spool, starts[piece], buffer_claim(bytes, size), size, error))
            return false;
    }
    return true;
}

/* Gives the end of the segment. */
static size_t list_cells(struct slab *slab, size_t at) {
    const uint8_t *bytes = slab->bytes.items;
    uint32_t first_profile = load_le32(bytes + at);
    size_t end = at + SEGMENT_HEADER_SIZE + load_le32(bytes + at + SEGMENT_SIZE_AT);
    uint32_t last = 0;
    for (at += SEGMENT_HEADER_SIZE; at < end;) {
        struct batch_cell cell = {slab->first_context + load_le16(bytes + at),
                                  .metric = load_le16(bytes + at + CELL_METRIC_AT)};
        unsigned codes = bytes[at + CELL_CODES_AT];
        at += CELL_HEADER_SIZE;
        for (size_t scope = 0; scope < DB_SCOPES; scope++, codes >>= CODE_BITS) {
            enum list_code code = codes % (1 << CODE_BITS);
            if (code == LIST_NEW) {
                last = (uint32_t)at;
                at += cost_list_size(cost_list_at(bytes + at).count);
            }
            cell.lists[scope] = code == LIST_NONE ? 0 : last;
        }
        array_push(&slab->cells, (struct slab_cell){cell, first_profile});
    }
    return end;
}

static inline size_t key_of(const struct slab *slab, size_t i, bool is_by_metric) {
    const struct batch_cell *cell = &slab->cells.items[i].cell;
    return is_by_metric ? cell->metric : cell->context - slab->first_context;
}

/* A stable counting sort. */
static ALWAYS_INLINE void sort_cells(struct slab *slab, size_t key_count, bool is_by_metric) {
    struct slab_cells cells = slab->cells;
    slab->places.count = 0;
    array_extend(&slab->places, key_count + 1);
    size_t *places = slab->places.items;
    for (size_t i = 0; i < cells.count; i++)
        places[key_of(slab, i, is_by_metric) + 1]++;
    for (size_t key = 0; key < key_count; key++) {
        if (places[key + 1] == cells.count)
            return;
        places[key + 1] += places[key];
    }
    array_reserve(&slab->spare, cells.count);
    for (size_t i = 0; i < cells.count; i++)
        slab->spare.items[places[key_of(slab, i, is_by_metric)]++] = cells.items[i];
    slab->cells = (struct slab_cells){slab->spare.items, cells.count, slab->spare.capacity};
    slab->spare = cells;
}

/* Batches are in order already, so two stable sorts do the rest. */
bool transposer_load(const struct transposer *transposer, size_t range, struct slab *slab,
                     struct error *error) {
    slab->first_context = transposer->range_starts.items[range];
    slab->context_count = transposer->range_starts.items[range + 1] - slab->first_context;
    slab->cells.count = 0;
    if (!read_pieces(transposer, range, &slab->bytes, error))
        return false;
    for (size_t at = 0; at < slab->bytes.count;)
        at = list_cells(slab, at);
    sort_cells(slab, transposer->metric_count, true);
    sort_cells(slab, slab->context_count, false);
    return true;
}

void transposer_run_free(struct transposer_run *run) {
    array_free(&run->pieces);
    array_free(&run->piece_ends);
}

void slab_free(struct slab *slab) {
    array_free(&slab->bytes);
    array_free(&slab->cells);
    array_free(&slab->spare);
    array_free(&slab->places);
}
