/* The columns of figures that start each row of a list, as in hpc-report's tables. */
#ifndef BROWSE_FIGURES_H
#define BROWSE_FIGURES_H

#include "analysis/query_table.h"
#include "browse/print.h"
#include "browse/tallies.h"

struct figure_columns {
    struct printer *printer;
    struct tallies *tallies;
    enum view_kind kind;
    enum summary_part lead;
    double longest_bar; /* the cost that fills a bar */
    size_t cost_width, bar_width, calls_width;
    bool has_other; /* the cost that does not lead */
    size_t width;   /* of all, with the blanks before the label */
};

/* The widths suit every row of the view, so that nothing moves when the list scrolls. */
struct figure_columns figures_lay_out(struct printer *printer, struct tallies *tallies,
                                      enum view_kind kind, enum summary_part lead);

void figures_print_titles(const struct figure_columns *columns);

/* Row 0 gives blanks. */
void figures_print(const struct figure_columns *columns, uint32_t row);

#endif
