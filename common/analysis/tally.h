/* Adds propagated costs up in the rows of a view: over the whole run, or unit by unit. The caller
 * frees what these functions fill in. */
#ifndef ANALYSIS_TALLY_H
#define ANALYSIS_TALLY_H

#include "analysis/units.h"
#include "analysis/view.h"

/* Adds one observation to `table`, which is keyed by row and has SUMMARY_PARTS. */
void tally_cells(const struct view *view, const struct propagation *cells,
                 struct accumulator_table *table);

/* A row's spread: each unit's total for the row is one observation. */
struct spread {
    struct accumulator_table table;   /* keyed by row */
    uint32_t (*peaks)[SUMMARY_PARTS]; /* by row: the first unit with the greatest value */
};

/* These two need a run that has kept its values. */
bool tally_spread(const struct inquiry *inquiry, const struct view *view, const struct units *units,
                  struct spread *spread, struct error *error);

/* Keys `table` by unit, from 1, and adds all rows of the view to each. Key 0 gets the total. */
bool tally_by_unit(const struct inquiry *inquiry, const struct view *view,
                   const struct units *units, struct accumulator_table *table, struct error *error);

void spread_free(struct spread *spread);

#endif
