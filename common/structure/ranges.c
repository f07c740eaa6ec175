#include "structure/ranges.h"

#include <search.h>

static int compare_starts(const void *left, const void *right) {
    const struct range *a = left;
    const struct range *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start)
                                : COMPARE(a->precedence, b->precedence);
}

static int compare_precedences(const void *left, const void *right) {
    return COMPARE(((const struct range *)left)->precedence,
                   ((const struct range *)right)->precedence);
}

/* Ranges that overlap are equal, so a search tree takes only the first of them. */
static int compare_places(const void *left, const void *right) {
    const struct range *a = left;
    const struct range *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

static void leave_alone(void *range) {
    (void)range;
}

/* Empties the losers among ranges that overlap each other, directly or not. */
static void drop_overlaps(struct range *tangle, size_t count) {
    void *kept = NULL;
    qsort(tangle, count, sizeof *tangle, compare_precedences);
    for (size_t i = 0; i < count; i++) {
        struct range **found = tsearch(&tangle[i], &kept, compare_places);
        if (found && *found != &tangle[i])
            tangle[i].end = tangle[i].start;
    }
    tdestroy(kept, leave_alone);
    qsort(tangle, count, sizeof *tangle, compare_starts);
}

static bool are_sorted(const struct ranges *ranges) {
    for (size_t i = 1; i < ranges->count; i++) {
        if (compare_starts(&ranges->items[i - 1], &ranges->items[i]) > 0)
            return false;
    }
    return true;
}

/* A stable radix sort, over only those bits in which the starts differ. */
static void sort_by_start(struct ranges *ranges) {
    enum {
        BITS = 9,
        DIGITS = 1 << BITS
    };
    uint64_t differing = 0;
    for (size_t i = 1; i < ranges->count; i++)
        differing |= ranges->items[i].start ^ ranges->items[0].start;
    struct range *spare = reallocate(NULL, ranges->count, sizeof *spare);
    for (unsigned shift = 0; shift < 64 && differing >> shift; shift += BITS) {
        struct range *from = ranges->items;
        size_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < ranges->count; i++)
            starts[(from[i].start >> shift) % DIGITS + 1]++;
        for (size_t digit = 0; digit < DIGITS; digit++)
            starts[digit + 1] += starts[digit];
        for (size_t i = 0; i < ranges->count; i++)
            spare[starts[(from[i].start >> shift) % DIGITS]++] = from[i];
        *ranges = (struct ranges){spare, ranges->count, ranges->count};
        spare = from;
    }
    free(spare);
}

/* Ranges with one start mostly come in the order of their precedence already. */
void ranges_sort(struct ranges *ranges) {
    const size_t least_for_radix = 256;
    if (ranges->count >= least_for_radix && !are_sorted(ranges))
        sort_by_start(ranges);
    if (!are_sorted(ranges))
        array_sort(ranges, compare_starts);
}

void ranges_settle(struct ranges *ranges) {
    ranges_sort(ranges);
    struct range *items = ranges->items;
    size_t kept = 0;
    for (size_t first = 0; first < ranges->count;) {
        size_t last = first + 1;
        for (uint64_t end = items[first].end; last < ranges->count && items[last].start < end;
             last++)
            end = MAX(end, items[last].end);
        if (last - first > 1)
            drop_overlaps(items + first, last - first);
        for (; first < last; first++) {
            if (items[first].end > items[first].start)
                items[kept++] = items[first];
        }
    }
    ranges->count = kept;
}

/* Cuts the addresses into pieces at both ends of every range. */
static struct ranges cut_into_pieces(const struct ranges *ranges) {
    ARRAY(uint64_t) cuts = {0};
    for (size_t i = 0; i < ranges->count; i++) {
        array_push(&cuts, ranges->items[i].start);
        array_push(&cuts, ranges->items[i].end);
    }
    array_sort(&cuts, compare_u64);
    struct ranges pieces = {0};
    for (size_t i = 1; i < cuts.count; i++) {
        if (cuts.items[i - 1] < cuts.items[i])
            array_push(&pieces, (struct range){cuts.items[i - 1], cuts.items[i], 0, 0});
    }
    array_free(&cuts);
    return pieces;
}

void ranges_flatten(struct ranges *ranges) {
    struct ranges pieces = cut_into_pieces(ranges);
    for (size_t i = 0; i < ranges->count; i++) {
        const struct range *range = &ranges->items[i];
        if (range->start >= range->end)
            continue;
        size_t at = ranges_count_up_to(&pieces, range->start) - 1;
        for (; at < pieces.count && pieces.items[at].start < range->end; at++) {
            pieces.items[at].id = range->id;
            pieces.items[at].precedence = 1; /* covered */
        }
    }
    ranges->count = 0;
    for (size_t i = 0; i < pieces.count; i++) {
        if (pieces.items[i].precedence)
            array_push(ranges, pieces.items[i]);
    }
    array_free(&pieces);
}

size_t ranges_count_up_to(const struct ranges *ranges, uint64_t address) {
    size_t low = 0;
    for (size_t left = ranges->count; left; left /= 2) /* a branch could not be predicted */
        low += (left - left / 2) * (ranges->items[low + left / 2].start <= address);
    return low;
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address) {
    size_t count = ranges_count_up_to(ranges, address);
    return count > 0 && address < ranges->items[count - 1].end ? &ranges->items[count - 1] : NULL;
}

static inline bool take(struct cursor *text, uint8_t wanted) {
    while (text->at < text->end && *text->at != wanted && *text->at <= ' ')
        text->at++;
    if (text->at == text->end || *text->at != wanted)
        return false;
    text->at++;
    return true;
}

/* One more than the digit's value. Addresses are most of a structure file, hence a table. */
static const uint8_t hex_digits[256] = {
    ['0'] = 1,  2,  3,  4,  5,  6,  7, 8, 9, 10, //
    ['a'] = 11, 12, 13, 14, 15, 16,              //
    ['A'] = 11, 12, 13, 14, 15, 16,
};

/* 0xDIGITS, or a plain 0. */
static inline bool take_address(struct cursor *text, uint64_t *address) {
    *address = 0;
    if (!take(text, '0'))
        return false;
    if (text->at == text->end || (*text->at | 0x20) != 'x')
        return true;
    const uint8_t *first = text->at + 1;
    const uint8_t *at = first;
    uint64_t number = 0;
    for (; at < text->end && hex_digits[*at]; at++)
        number = number * 16 + hex_digits[*at] - 1;
    text->at = at;
    *address = number;
    return at > first && at - first <= 16;
}

bool ranges_parse(struct ranges *ranges, struct cursor *text, uint32_t id) {
    if (!take(text, '{'))
        return false;
    while (take(text, '[')) {
        struct range range = {.id = id, .precedence = (uint32_t)ranges->count};
        if (!take_address(text, &range.start) || !take(text, '-') ||
            !take_address(text, &range.end) || !take(text, ')'))
            return false;
        if (range.start < range.end)
            array_push(ranges, range);
    }
    return take(text, '}');
}
