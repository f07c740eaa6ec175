/* The rows of a view that are listed, in order: all that have cost, or in a tree those below the
 * open ones. One of them is selected. An outline borrows the tallies and owns its arrays. */
#ifndef BROWSE_OUTLINE_H
#define BROWSE_OUTLINE_H

#include "analysis/query.h"
#include "browse/print.h"
#include "browse/tallies.h"

struct row_list {
    uint32_t *items;
    size_t count, capacity;
};

struct outline {
    struct tallies *tallies;
    enum view_kind kind;
    enum sort_order sort;
    struct row_list rows;
    struct list_cursor cursor;
    ARRAY(bool) is_open; /* by row */
    uint64_t version;    /* of the tallies when the rows were listed; 0 if they are out of date */
};

void outline_init(struct outline *outline, struct tallies *tallies, enum view_kind kind);
void outline_free(struct outline *outline);

/* Lists the rows if the figures have changed, and says whether they had. The selection stays, or in
 * a tree goes to the nearest row above it that still has cost. */
bool outline_update(struct outline *outline);

/* 0 if there are no rows. */
static inline uint32_t outline_selected(const struct outline *outline) {
    return outline->rows.count ? outline->rows.items[outline->cursor.position] : 0;
}

static inline enum summary_part outline_leading_part(const struct outline *outline) {
    return query_sorted_part(&(struct query){.view.kind = outline->kind, .sort = outline->sort});
}

/* The row that a zoom has made the top of the call tree, or 0. */
uint32_t outline_root(const struct outline *outline);

/* Whether a row is listed, or would be if those above it were open. */
bool outline_contains(const struct outline *outline, uint32_t row);

/* Opens what lies above the row. False, and no change, if the outline does not contain it. */
bool outline_select(struct outline *outline, uint32_t row);

bool outline_can_open(const struct outline *outline, uint32_t row);

/* Opens or closes the selected row. An only child opens with it. */
void outline_set_open(struct outline *outline, bool is_open);

void outline_sort_next(struct outline *outline);

/* Opens and selects the end of the hot path that starts at the selected row. */
void outline_follow_hot_path(struct outline *outline);

/* The size of a row's cost; 0 if a formula has no value. */
double outline_weight(const struct outline *outline, uint32_t row, enum summary_part part);

/* Starts the outline of callers anew. */
void outline_show_callers(struct outline *outline, uint32_t function, unsigned levels);

#endif
