#include "analysis/timeline/delays.h"

/* The share of a member's time in a place that lies above the mean. */
static inline double share_in_excess(struct delay_place place, double member_count) {
    double excess = place.of_member - place.of_all / member_count;
    return excess > 0 ? excess / place.of_member : 0;
}

/* A member that was nowhere slower than the mean was late for a reason that the ledger lacks. Its
 * blame stays where it was collected. */
static void settle_member(struct delay_books *books, struct delay_entry *entries,
                          struct delay_member member, double member_count) {
    struct delay_place *places = books->places.items;
    const uint32_t *earlier = books->earlier.items;
    double excess = 0;
    for (uint32_t at = member.last; at; at = earlier[at - 1])
        places[entries[at - 1].place].of_member += entries[at - 1].worked;
    for (uint32_t at = member.last; at; at = earlier[at - 1])
        excess +=
            entries[at - 1].worked * share_in_excess(places[entries[at - 1].place], member_count);
    for (uint32_t at = member.last; at && excess > 0; at = earlier[at - 1]) {
        struct delay_entry *entry = &entries[at - 1];
        entry->blame =
            member.blame *
            (entry->worked * share_in_excess(places[entry->place], member_count) / excess);
    }
    for (uint32_t at = member.last; at; at = earlier[at - 1])
        places[entries[at - 1].place].of_member = 0;
}

void delays_settle(struct delay_books *books, struct delay_ledger *ledger, size_t member_count) {
    array_extend(&books->earlier, ledger->count);
    for (size_t i = 0; i < ledger->count; i++) {
        const struct delay_entry *entry = &ledger->items[i];
        if (entry->member >= books->members.count || entry->place >= books->places.count) {
            array_extend(&books->members, (size_t)entry->member + 1);
            array_extend(&books->places, (size_t)entry->place + 1);
        }
        struct delay_member *member = &books->members.items[entry->member];
        books->places.items[entry->place].of_all += entry->worked;
        books->earlier.items[i] = member->last;
        *member = (struct delay_member){(uint32_t)i + 1, member->blame + entry->blame};
    }
    for (size_t i = 0; i < ledger->count; i++) {
        struct delay_member *member = &books->members.items[ledger->items[i].member];
        if (member->blame > 0)
            settle_member(books, ledger->items, *member, (double)member_count);
        *member = (struct delay_member){0};
    }
    for (size_t i = 0; i < ledger->count; i++)
        books->places.items[ledger->items[i].place].of_all = 0;
}

void delay_books_free(struct delay_books *books) {
    array_free(&books->members);
    array_free(&books->places);
    array_free(&books->earlier);
}
