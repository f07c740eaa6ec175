/* A view as a page holds it: the rows that there is room for, with their costs in every column. A
 * sheet borrows the columns, and owns the rest. */
#ifndef EXPORT_HTML_SHEET_H
#define EXPORT_HTML_SHEET_H

#include "export/html/columns.h"
#include "export/html/folding.h"

struct sheet {
    struct columns *columns;
    /* A folded row's own cost goes to the nearest row above it that is kept. If there is none, it
     * goes to one more row at the end, which the page lacks. */
    struct view view;
    struct row_sums sums; /* of the shown metrics, without the cost of folded rows as their own */
    struct folding_outcome folding;
};

/* Where the page has a row of the view; 0 is the total. */
static inline uint32_t sheet_position(const struct sheet *sheet, uint32_t row) {
    return row < sheet->folding.kept ? row : 0;
}

/* In the page it will take about `room` bytes at most. */
void sheet_init(struct sheet *sheet, struct columns *columns, struct view_request request,
                size_t room);
void sheet_free(struct sheet *sheet);

/* Puts the rows and their costs as members of an open object. */
void sheet_put(const struct sheet *sheet, struct web_page *page);

#endif
