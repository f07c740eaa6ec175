/* A view joins the contexts of a tree into the rows of a report: functions, loops, call paths and
 * so on. A row's exclusive cost is the own cost of the contexts that it owns. Its inclusive cost is
 * that of the contexts that open it, and none of these lies below another, so recursion counts
 * once. A view owns its arrays and borrows the inquiry's names. */
#ifndef ANALYSIS_VIEW_H
#define ANALYSIS_VIEW_H

#include "analysis/inquiry.h"
#include "base/pattern.h"

/* In the order of hpc-report --by. */
enum view_kind {
    VIEW_FUNCTION,
    VIEW_LOOP,
    VIEW_LINE,
    VIEW_FILE,
    VIEW_MODULE,
    VIEW_GROUP,
    VIEW_VARIABLE,
    VIEW_RANK,   /* these two have one row, for the functions that match or else for everything, */
    VIEW_THREAD, /* which is looked at in each unit */
    VIEW_PATHS,
    VIEW_CALLERS,
};

static inline bool view_lists_units(enum view_kind kind) {
    return kind == VIEW_RANK || kind == VIEW_THREAD;
}

static inline bool view_is_tree(enum view_kind kind) {
    return kind == VIEW_PATHS || kind == VIEW_CALLERS;
}

/* Whether each row is a part of the program, wherever it is called. */
static inline bool view_is_flat(enum view_kind kind) {
    return !view_lists_units(kind) && !view_is_tree(kind);
}

struct view_request {
    enum view_kind kind;
    const regex_t *pattern; /* the functions where paths and callers start; NULL for all */
    unsigned levels;        /* of callers */
    bool has_loops;         /* in paths */
};

struct view_context {
    uint32_t owner;
    uint32_t opens, already_open; /* it opens the first row and those above, up to the second */
};

struct view {
    ARRAY(struct place) rows; /* row 0 is the total */
    struct view_context *contexts;
    bool is_nested; /* a row's exclusive cost also counts for the rows above it */
    struct names names;
};

void view_build(struct view *view, const struct inquiry *inquiry,
                const struct view_request *request);
void view_free(struct view *view);

/* Frees the text, and returns a copy that lives as long as the view. */
const char *view_keep(struct view *view, char *text);

#endif
