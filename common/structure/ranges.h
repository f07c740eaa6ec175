/* Sets of half-open address ranges, each naming something by an id. A zeroed set is empty. */
#ifndef STRUCTURE_RANGES_H
#define STRUCTURE_RANGES_H

#include "base/bytes.h"
#include "base/memory.h"

struct range {
    uint64_t start, end;
    uint32_t id;
    uint32_t precedence; /* of two ranges that overlap, the lower one stays */
};

struct ranges {
    struct range *items;
    size_t count, capacity;
};

void ranges_sort(struct ranges *ranges);

/* Sorts, and drops whole each range that overlaps one that stays. */
void ranges_settle(struct ranges *ranges);

/* Settles the set in another way: each range hides what lies under it of those before it. */
void ranges_flatten(struct ranges *ranges);

/* In a sorted set: how many start at or below the address. */
size_t ranges_count_up_to(const struct ranges *ranges, uint64_t address);

/* In a settled set; NULL if none covers the address. */
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);

/* Appends the ranges of an address set as structure files write it, "{[0x10-0x18) [0x20-0x21)}",
 * each with this id and with its position as its precedence. Empty ranges are left out. */
bool ranges_parse(struct ranges *ranges, struct cursor *text, uint32_t id);

#endif
