/* Chooses the rows of a view that a page has room for: the weightiest. The others are folded. A
 * folding owns its array. */
#ifndef EXPORT_HTML_FOLDING_H
#define EXPORT_HTML_FOLDING_H

#include "export/html/page.h"

struct row_demand {
    double weight; /* the greatest share that it has of any metric */
    size_t bytes;  /* of its figures */
};

struct folding {
    /* By row: its position among those that are kept, or 0 if it is not. Row 0 always is. */
    uint32_t *positions;
    size_t count;          /* of all rows */
    size_t folded;         /* rows that have weight, but no room */
    double greatest_share; /* of one of those */
};

/* A row comes after its parent. The parent's weight is raised to the row's, so that both stay. */
struct folding folding_make(const struct place *rows, struct row_demand *demands, size_t count,
                            size_t room);

static inline bool folding_keeps(const struct folding *folding, uint32_t row) {
    return row == 0 || folding->positions[row] != 0;
}

/* By row: the position of the row that it is, or is folded into. The caller frees the array. */
uint32_t *folding_targets(const struct folding *folding, const struct place *rows);

/* Puts the members "rows", "folded" and "foldedShare". */
void folding_put_rows(const struct folding *folding, const struct place *rows,
                      struct web_page *page);

static inline void folding_free(struct folding *folding) {
    free(folding->positions);
}

#endif
