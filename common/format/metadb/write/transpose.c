#include "format/metadb/write/transpose.h"

/* In the spool a segment is this header, its costs, and a 16-bit code for each place that has a
 * cost. A place is DB_SCOPES * (context - the first of the range) + scope. Most costs repeat the
 * one before, in another scope or up a chain of calls, so a code's lowest bit says whether it takes
 * the next cost. That makes the spool a third as large. */
struct segment_header {
    uint32_t profile, metric;
    uint16_t cost_count, code_count;
};

enum {
    COST_SIZE = sizeof(uint64_t),
    CODE_SIZE = sizeof(uint16_t),
    MOST_PLACES = 1 << 15,
    MOST_RANGE_CONTEXTS = MOST_PLACES / DB_SCOPES,
};

static size_t codes_offset(const struct segment_header *header) {
    return sizeof *header + (size_t)header->cost_count * COST_SIZE;
}

static size_t segment_size(const struct segment_header *header) {
    return codes_offset(header) + (size_t)header->code_count * CODE_SIZE;
}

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
    *transposer = (struct transposer){.metric_count = metric_count, .spool.directory = directory, .spool.memory_limit = 64<<20};
    transposer->range_of = allocate(starts[count], sizeof *transposer->range_of);
    array_push(&transposer->piece_starts, 0);
    array_push(&transposer->range_starts, starts[0]);
    for (uint32_t range = 0; range < count; range++) {
        array_push(&transposer->range_starts, starts[range + 1]);
        for (uint32_t id = starts[range]; id < starts[range + 1]; id++)
            transposer->range_of[id] = range;
    }
}

void transposer_close(struct transposer *transposer) {
    spool_close(&transposer->spool);
    array_free(&transposer->range_starts);
    array_free(&transposer->piece_starts);
    free(transposer->range_of);
}

/* A stable counting sort. */
static void sort_segments(struct transposer_segments *segments, size_t group_count) {
    segments->group_ends.count = 0;
    array_extend(&segments->group_ends, group_count + 1);
    array_reserve(&segments->sorted, segments->list.count);
    size_t *ends = segments->group_ends.items;
    const struct transposer_segment *list = segments->list.items;
    for (size_t i = 0; i < segments->list.count; i++)
        ends[list[i].group + 1]++;
    for (size_t group = 0; group < group_count; group++)
        ends[group + 1] += ends[group];
    for (size_t i = 0; i < segments->list.count; i++)
        segments->sorted.items[ends[list[i].group]++] = list[i];
    segments->sorted.count = segments->list.count;
}

static void free_segments(struct transposer_segments *segments) {
    array_free(&segments->bytes);
    array_free(&segments->list);
    array_free(&segments->sorted);
    array_free(&segments->group_ends);
}

/* Takes cells for as long as metric and range stay the same, and returns the first that is left.
 * Everything is stored, and then kept or overwritten, since no branch here could be predicted. */
static const struct cell *add_segment(const struct transposer *transposer,
                                      struct transposer_segments *segments, uint32_t profile,
                                      const struct cell *cell, const struct cell *end) {
    uint32_t metric = cell->metric;
    uint32_t range = transposer->range_of[cell->context];
    uint32_t first = transposer->range_starts.items[range];
    uint32_t width = transposer->range_starts.items[range + 1] - first;
    struct buffer *bytes = &segments->bytes;
    array_reserve(bytes, bytes->count + sizeof(struct segment_header) +
                             (size_t)width * DB_SCOPES * (COST_SIZE + CODE_SIZE));
    uint8_t *segment = bytes->items + bytes->count;
    uint8_t codes[MOST_PLACES * CODE_SIZE];
    size_t cost_count = 0;
    size_t code_count = 0;
    uint64_t last = 0;
    for (; cell < end && cell->metric == metric && cell->context - first < width; cell++) {
        const double costs[DB_SCOPES] = DB_COSTS(cell);
        uint32_t place = DB_SCOPES * (cell->context - first);
        size_t first_scope = db_first_scope(cell);
#pragma GCC unroll DB_SCOPES
        for (uint32_t scope = 0; scope < DB_SCOPES; scope++) {
            if (scope < first_scope)
                continue;
            uint64_t bits = bits_of_double(costs[scope]);
            bool is_stored = db_is_stored(costs[scope]);
            bool is_new = is_stored & (bits != last);
            store_le64(segment + sizeof(struct segment_header) + cost_count * COST_SIZE, bits);
            store_le16(codes + code_count * CODE_SIZE, (uint16_t)((place + scope) << 1 | is_new));
            cost_count += is_new;
            code_count += is_stored;
            last = is_stored ? bits : last;
        }
    }
    struct segment_header header = {profile, metric, (uint16_t)cost_count, (uint16_t)code_count};
    memcpy(segment, &header, sizeof header);
    memcpy(segment + codes_offset(&header), codes, code_count * CODE_SIZE);
    array_push(&segments->list,
               (struct transposer_segment){range, bytes->count, segment_size(&header)});
    bytes->count += segment_size(&header);
    return cell;
}

void transposer_add(const struct transposer *transposer, struct transposer_run *run,
                    uint32_t profile, const struct cell *cells, size_t count) {
    for (size_t done = 0; done < count;)
        done =
            (size_t)(add_segment(transposer, &run->segments, profile, cells + done, cells + count) -
                     cells);
}

void transposer_seal(const struct transposer *transposer, struct transposer_run *run) {
    struct transposer_segments *segments = &run->segments;
    sort_segments(segments, transposer_ranges(transposer));
    run->pieces.count = run->piece_ends.count = 0;
    for (size_t range = 0, i = 0; range < transposer_ranges(transposer); range++) {
        for (; i < segments->group_ends.items[range]; i++) {
            const struct transposer_segment *segment = &segments->sorted.items[i];
            buffer_add(&run->pieces, segments->bytes.items + segment->start, segment->size);
        }
        array_push(&run->piece_ends, run->pieces.count);
    }
    segments->bytes.count = segments->list.count = 0;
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

/* Lists the segments, and leaves in starts[place + 1] where the costs of that place will go. */
static void count_places(struct slab *slab) {
    struct transposer_segments *segments = &slab->segments;
    size_t places = (size_t)slab->context_count * DB_SCOPES;
    slab->starts.count = segments->list.count = 0;
    array_extend(&slab->starts, places + 2);
    size_t *counts = slab->starts.items + 2;
    for (size_t start = 0; start < segments->bytes.count;) {
        struct segment_header header;
        memcpy(&header, segments->bytes.items + start, sizeof header);
        const uint8_t *codes = segments->bytes.items + start + codes_offset(&header);
        for (size_t i = 0; i < header.code_count; i++)
            counts[load_le16(codes + i * CODE_SIZE) >> 1]++;
        size_t size = segment_size(&header);
        array_push(&segments->list, (struct transposer_segment){header.metric, start, size});
        start += size;
    }
    for (size_t place = 1; place < places; place++)
        counts[place] += counts[place - 1];
    slab->costs.count = counts[places - 1];
}

static void scatter(const uint8_t *segment, size_t *next, struct slab_cost *to) {
    struct segment_header header;
    memcpy(&header, segment, sizeof header);
    const uint8_t *codes = segment + codes_offset(&header);
    const uint8_t *cost = segment + sizeof header - COST_SIZE; /* the first code takes a new one */
    for (size_t i = 0; i < header.code_count; i++) {
        size_t code = load_le16(codes + i * CODE_SIZE);
        cost += (code & 1) * COST_SIZE;
        to[next[code >> 1]++] =
            (struct slab_cost){header.profile, header.metric, double_of_bits(load_le64(cost))};
    }
}

/* Profiles are in order already, so two stable sorts, by metric and by place, do the rest. */
bool transposer_load(const struct transposer *transposer, size_t range, struct slab *slab,
                     struct error *error) {
    struct transposer_segments *segments = &slab->segments;
    slab->first_context = transposer->range_starts.items[range];
    slab->context_count = transposer->range_starts.items[range + 1] - slab->first_context;
    if (!read_pieces(transposer, range, &segments->bytes, error))
        return false;
    count_places(slab);
    sort_segments(segments, transposer->metric_count);
    array_reserve(&slab->costs, slab->costs.count);
    for (size_t i = 0; i < segments->sorted.count; i++)
        scatter(segments->bytes.items + segments->sorted.items[i].start, slab->starts.items + 1,
                slab->costs.items);
    return true;
}

void transposer_run_free(struct transposer_run *run) {
    free_segments(&run->segments);
    array_free(&run->pieces);
    array_free(&run->piece_ends);
}

void slab_free(struct slab *slab) {
    array_free(&slab->costs);
    array_free(&slab->starts);
    free_segments(&slab->segments);
}
