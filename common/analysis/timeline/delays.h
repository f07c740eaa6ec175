/* Moves blame from what a late rank or thread does while the others wait, to what made it late. In
 *
 *     rank 0   refine smooth wait....
 *     rank 1   refine........ smooth
 *
 * rank 0 waits during smooth, but because of refine. A ledger has the work of a group since it last
 * met. When it meets again, each member's blame is shared among the places in which that member
 * spent more time than the mean. Zeroed ledgers and books are empty, and own their arrays. */
#ifndef ANALYSIS_TIMELINE_DELAYS_H
#define ANALYSIS_TIMELINE_DELAYS_H

#include "base/memory.h"

#include <stdint.h>

struct delay_entry {
    uint32_t member, place; /* what is compared; both are small numbers */
    uint32_t thread, context;
    double worked, blame;
};

struct delay_ledger {
    struct delay_entry *items;
    size_t count, capacity;
};

struct delay_member {
    uint32_t last; /* of its entries, plus 1 */
    double blame;
};

struct delay_place {
    double of_all, of_member;
};

/* Room to work in, for any number of ledgers. */
struct delay_books {
    ARRAY(struct delay_member) members;
    ARRAY(struct delay_place) places;
    ARRAY(uint32_t) earlier; /* by entry: the one before it of the same member, plus 1 */
};

/* Moves blame among each member's entries. The group has `member_count` members. */
void delays_settle(struct delay_books *books, struct delay_ledger *ledger, size_t member_count);

void delay_books_free(struct delay_books *books);

#endif
