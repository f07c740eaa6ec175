/* Chooses the rows of a view that a page has room for: the weightiest. The others are folded. A
 * folding owns its array. */
#ifndef EXPORT_HTML_FOLDING_H
#define EXPORT_HTML_FOLDING_H

#include "analysis/view_rows.h"
#include "export/html/page.h"

struct row_demand {
    double weight; /* the greatest share that it has of any metric */
    size_t bytes;  /* of its figures */
};

struct folding_outcome {
    size_t kept;           /* rows, with row 0 */
    size_t folded;         /* rows that have weight, but no room */
    double greatest_share; /* of one of those */
};

struct folding {
    /* By row: its position among those that are kept, or 0 if it is not. Row 0 always is. */
    uint32_t *positions;
    struct folding_outcome outcome;
};

/* A row comes after its parent. The parent's weight is raised to the row's, so that both stay. */
struct folding folding_make(const struct rows *rows, struct row_demand *demands, size_t room);

static inline bool folding_keeps(const struct folding *folding, uint32_t row) {
    return row == 0 || folding->positions[row] != 0;
}

/* Leaves only the rows that are kept. */
void folding_apply(const struct folding *folding, struct rows *rows);

/* Puts such rows as the members "rows", "folded" and "foldedShare". */
void folding_put_rows(const struct folding_outcome *outcome, const struct rows *rows,
                      struct web_page *page);

static inline void folding_free(struct folding *folding) {
    free(folding->positions);
}

#endif
