/* The views of a run and their sums, each made when it is first needed and then kept. A zoom
 * narrows the sums to a part of the run; the views, and so the ids of rows, stay the same. The
 * struct borrows the run, owns the rest, and must not move. */
#ifndef BROWSE_TALLIES_H
#define BROWSE_TALLIES_H

#include "analysis/tally.h"

enum {
    VIEW_KINDS = VIEW_CALLERS + 1
};

struct zoom {
    char *name;         /* of all zooms so far; NULL for the whole run */
    bool *contexts;     /* whose own cost counts; NULL for all */
    uint32_t tree_root; /* the row at which the call tree starts, or 0 */
    bool is_subtree;    /* so that the tree has the same figures as before this zoom */
    ARRAY(struct spooled_values) threads; /* whose cost counts; none for all */
    struct row_sums sums[VIEW_KINDS];
    bool has_sums[VIEW_KINDS]; /* they are made when needed */
};

struct tallies {
    const struct run *run;
    ARRAY(uint32_t) metrics; /* that can be shown */
    uint32_t metric;         /* that is */
    double total;            /* of the whole run */
    struct metric_costs whole;
    /* A zoom's costs have their own sums and borrow the rest from the whole, since making all anew
     * takes too long for a key. */
    struct context_costs zoomed_sums;
    const struct zoom *propagated; /* whose sums those are, or NULL */
    struct view views[VIEW_KINDS];
    struct cct_children children[VIEW_KINDS]; /* of the trees */
    struct view_request callers;
    ARRAY(struct zoom *) zooms; /* the whole run first, and the present one last */
    uint64_t version;           /* changes with the metric and the zoom */
};

/* Free the tallies also after a failure. */
bool tallies_init(struct tallies *tallies, const struct run *run, uint32_t metric,
                  struct error *error);
void tallies_free(struct tallies *tallies);

void tallies_set_metric(struct tallies *tallies, uint32_t metric);

/* Makes the view of callers anew, for one function. */
void tallies_set_callers(struct tallies *tallies, uint32_t function, unsigned levels);

/* The present zoom's costs, which borrow all their parts until the next call on the tallies. */
struct metric_costs tallies_costs(struct tallies *tallies);

/* The same without sums, which is enough for the costs by rank. These are of all ranks. */
struct metric_costs tallies_costs_for_ranks(const struct tallies *tallies);

const struct view *tallies_view(struct tallies *tallies, enum view_kind kind);

static inline struct place tallies_place(struct tallies *tallies, enum view_kind kind,
                                         uint32_t row) {
    return view_place(tallies_view(tallies, kind), row);
}

static inline const struct zoom *tallies_zoom(const struct tallies *tallies) {
    return array_last(&tallies->zooms);
}

/* These three are about the present metric and zoom. */
double tallies_value(struct tallies *tallies, enum view_kind kind, uint32_t row,
                     enum summary_part part);
double tallies_calls(struct tallies *tallies, enum view_kind kind, uint32_t row);
bool tallies_has_cost(struct tallies *tallies, enum view_kind kind, uint32_t row);

/* The present zoom's part of the total. */
double tallies_zoomed_total(struct tallies *tallies);

/* Does one step of the work that a view's figures need. False if there was none left. */
bool tallies_prepare(struct tallies *tallies, enum view_kind kind);

/* Each narrows the present zoom further. */
void tallies_zoom_to_row(struct tallies *tallies, const char *name, enum view_kind kind,
                         uint32_t row);
void tallies_zoom_to_set(struct tallies *tallies, const struct thread_sets *sets, size_t set);

/* Shows the whole run again, as one more zoom that can be taken back. */
void tallies_zoom_to_whole(struct tallies *tallies);

/* Keeps the first `count` zooms. */
void tallies_zoom_back(struct tallies *tallies, size_t count);

#endif
