/* A view joins the contexts of a tree into the rows of a report: functions, loops, call paths and
 * so on. A row's exclusive cost is the own cost of the contexts that it owns. Its inclusive cost is
 * that of the contexts that open it, and none of these lies below another, so recursion counts
 * once. A view holds no figures, so it serves every metric: analysis/tally.h adds them up. It owns
 * its arrays and borrows the run's names. */
#ifndef ANALYSIS_VIEW_H
#define ANALYSIS_VIEW_H

#include "analysis/metric_costs.h"
#include "analysis/view_rows.h"

/* In the order of hpc-report --by. */
enum view_kind {
    VIEW_FUNCTION,
    VIEW_LOOP,
    VIEW_LINE,
    VIEW_FILE,
    VIEW_MODULE,
    VIEW_GROUP,
    VIEW_VARIABLE,
    VIEW_ACTIVITY,
    VIEW_CALL, /* the calls by which the program enters an activity, by the line that makes them */
    VIEW_RANK, /* these two have one row, for the functions that match or else for everything, */
    VIEW_THREAD, /* which is looked at in each set of threads */
    VIEW_PATHS,  /* the function tree */
    VIEW_CALLERS,
};

static inline bool view_lists_threads(enum view_kind kind) {
    return kind == VIEW_RANK || kind == VIEW_THREAD;
}

static inline bool view_is_tree(enum view_kind kind) {
    return kind == VIEW_PATHS || kind == VIEW_CALLERS;
}

/* Whether each row is a part of the program, wherever it is called. */
static inline bool view_is_flat(enum view_kind kind) {
    return !view_lists_threads(kind) && !view_is_tree(kind);
}

struct view_request {
    enum view_kind kind;
    /* The functions at which paths and callers start: those that match, or one by its id. With
     * neither, paths start at the root and callers at every function. */
    const struct pattern *pattern;
    uint32_t function;
    const bool *functions;     /* by id, or NULL: the only ones that may start */
    unsigned levels;           /* of callers */
    bool has_loops, has_lines; /* in paths; callers with loops are those of the loops' functions */
    unsigned only_activity;    /* of VIEW_CALL; 0 for all */
    bool splits_mpi;           /* VIEW_ACTIVITY has only MPI, with a row for each kind of call */
    /* Library code has no rows, and its cost is that of the own code above it. A run that was read
     * with --own-code has only such views. Activities and calls keep their rows. */
    bool is_own_code;
    bool keeps_library_calls; /* in such a view: the first frame of each library and activity */
};

static inline bool view_is_own_code(const struct view_request *request, const struct run *run) {
    return (request->is_own_code || run->is_own_code) && run->has_own_code &&
           request->kind != VIEW_ACTIVITY && request->kind != VIEW_CALL &&
           request->kind != VIEW_VARIABLE;
}

struct view_context {
    uint32_t owner; /* a row, or 0 */
    /* Its inclusive cost goes to the row `opens` and to those above that, but no longer to
     * `already_open`, which has it from a context further up. */
    uint32_t opens, already_open : 31;
    bool is_hidden : 1; /* library code, whose owner is the own code that it is charged to */
};

struct view {
    struct rows rows;              /* row 0 is the total; a parent comes before its children */
    struct view_context *contexts; /* by context */
    bool is_nested;                /* a row's exclusive cost also counts for the rows above it */
    bool has_only_own_costs;       /* inclusive cost is exclusive cost, as for an activity */
    struct names names;
};

void view_build(struct view *view, const struct run *run, const struct visits *visits,
                const struct view_request *request);
void view_free(struct view *view);

static inline struct place view_place(const struct view *view, uint32_t row) {
    return rows_place(&view->rows, row);
}

/* The rows that hang from each row, in order of id. Free them with cct_children_free(). */
struct cct_children view_children(const struct view *view);

/* Whether a context's own cost is part of a row's exclusive cost. */
bool view_row_owns(const struct view *view, uint32_t row, uint32_t context);

/* By context: whether its own cost is part of a row's inclusive cost. In a cost_request, that zooms
 * in on the row. The caller frees the array. */
bool *view_contexts_of_row(const struct view *view, const struct cct *tree, uint32_t row);

/* Frees the text, and returns a copy that lives as long as the view. */
const char *view_keep(struct view *view, char *text);

#endif
