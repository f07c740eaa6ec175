/* The pane that shows how one row's cost is spread over ranks, or over threads if there is only one
 * rank. */
#ifndef BROWSE_RANK_PANE_H
#define BROWSE_RANK_PANE_H

#include "browse/browser.h"

/* Of the selected row, and of the cost that leads in the outline. */
void rank_pane_draw(struct browser *browser, const struct outline *outline, struct area area);

#endif
