/* What the user has selected, and how it is found again in another view. */
#ifndef BROWSE_SELECTED_ROW_H
#define BROWSE_SELECTED_ROW_H

#include "browse/outline.h"

/* A row of a view, which it borrows; or without a view, a context. Zeroed, it is nothing. */
struct selection {
    const struct view *view;
    enum view_kind kind;
    uint32_t row;
    uint32_t context;
};

struct selection selection_of(const struct outline *outline);

/* Selects the row that has most to do with the selection: a function's costliest call path, a
 * loop's function, a file's costliest function. A selected row that has to do with it stays. */
void selection_find(struct selection selection, struct outline *outline);

/* The nearest source line above the costliest context of the selected row: where the program calls
 * into a library that has no source. Its line is 0 if there is none. */
struct place selection_calling_line(const struct outline *outline);

#endif
