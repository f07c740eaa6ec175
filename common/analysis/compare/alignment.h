/* Pairs what two builds have in the same order but at other positions: lines and loops after an
 * edit, and functions that a compiler numbers. */
#ifndef ANALYSIS_COMPARE_ALIGNMENT_H
#define ANALYSIS_COMPARE_ALIGNMENT_H

#include <stddef.h>
#include <stdint.h>

struct aligned_item {
    uint32_t id;      /* above 0, and of one item on one side only */
    int64_t position; /* a line, an address or a number */
    uint32_t origin;  /* a position that it may have moved with, such as its function's; or 0 */
    uint32_t depth;   /* an item that has moved by itself pairs only with one of its depth */
    double cost;      /* above 0 */
    double samples;   /* that the cost rests on; infinite if it is exact */
};

struct aligned_items {
    struct aligned_item *items; /* by position */
    size_t count, capacity;
};

/* Sets `partners`, indexed by id, for both items of each pair. Very long lists stay unpaired. */
void align_items(const struct aligned_items *a, const struct aligned_items *b, uint32_t *partners);

#endif
