/* Draws an outline: its titles, and the rows around the selected one. */
#ifndef BROWSE_LIST_VIEW_H
#define BROWSE_LIST_VIEW_H

#include "browse/outline.h"
#include "browse/terminal.h"

/* Without the focus, no row is shown as selected. */
void list_view_draw(struct outline *outline, struct printer *printer, struct area area,
                    bool has_focus);

#endif
