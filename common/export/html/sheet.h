/* A view as a page holds it: the rows that there is room for, with their costs in every column. A
 * sheet borrows the columns, and owns the rest. */
#ifndef EXPORT_HTML_SHEET_H
#define EXPORT_HTML_SHEET_H

#include "export/html/columns.h"
#include "export/html/folding.h"

struct sheet {
    struct columns *columns;
    struct view view;
    struct column_costs costs; /* of folded rows too */
    struct folding folding;
};

/* In the page it will take about `room` bytes at most. */
void sheet_init(struct sheet *sheet, struct columns *columns, struct view_request request,
                size_t room);
void sheet_free(struct sheet *sheet);

/* Puts the rows and their costs as members of an open object. */
void sheet_put(const struct sheet *sheet, struct web_page *page);

#endif
