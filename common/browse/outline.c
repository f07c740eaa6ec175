#include "browse/outline.h"

#include "analysis/hot_path.h"
#include "analysis/ranking.h"

enum {
    LONGEST_CHAIN = 4, /* of only children that open with a row */
    DEEPENING =
        8 /* the factor by which the levels of callers grow when the user reaches the last */
};

void outline_init(struct outline *outline, struct tallies *tallies, enum view_kind kind) {
    *outline = (struct outline){tallies, kind,
                                .sort = view_is_tree(kind) ? SORT_INCLUSIVE : SORT_EXCLUSIVE};
}

void outline_free(struct outline *outline) {
    array_free(&outline->rows);
    array_free(&outline->is_open);
}

static const struct row *row_of(const struct outline *outline, uint32_t row) {
    return &tallies_view(outline->tallies, outline->kind)->rows.items[row];
}

double outline_weight(const struct outline *outline, uint32_t row, enum summary_part part) {
    double cost = tallies_value(outline->tallies, outline->kind, row, part);
    return isnan(cost) ? 0 : fabs(cost);
}

/* As hpc-report does. */
static void order_rows(const struct outline *outline, struct row_list *rows, enum sort_order sort) {
    if (rows->count == 0)
        return;
    size_t count = rows->count + 1; /* a ranking never shows row 0 */
    /* These borrow the view's places. */
    struct rows chosen = tallies_view(outline->tallies, outline->kind)->rows;
    chosen.items = allocate(count, sizeof *chosen.items);
    chosen.count = count;
    double *weights = allocate(count, sizeof *weights);
    double *ties = allocate(count, sizeof *ties);
    for (size_t i = 1; i < count; i++) {
        uint32_t row = rows->items[i - 1];
        chosen.items[i] = *row_of(outline, row);
        ties[i] = outline_weight(outline, row, SUMMARY_INCLUSIVE);
        weights[i] =
            sort == SORT_INCLUSIVE ? ties[i] : outline_weight(outline, row, SUMMARY_EXCLUSIVE);
    }
    struct ranking ranking = ranking_make(
        &(struct ranking_request){&chosen, weights, ties, .by_name = sort == SORT_NAME});
    for (size_t i = 0; i < ranking.rows.count; i++)
        ranking.rows.items[i] = rows->items[ranking.rows.items[i] - 1];
    free(rows->items);
    *rows = (struct row_list){ranking.rows.items, ranking.rows.count, ranking.rows.capacity};
    free(chosen.items);
    free(weights);
    free(ties);
}

/* Those with cost, in no order. The rows of a flat view all count as children of row 0. */
static struct row_list children_of(const struct outline *outline, uint32_t parent) {
    struct tallies *tallies = outline->tallies;
    size_t count = tallies_view(tallies, outline->kind)->rows.count;
    const struct cct_children *links = &tallies->children[outline->kind];
    bool is_tree = view_is_tree(outline->kind);
    struct row_list children = {0};
    uint32_t row = is_tree ? links->first[parent] : 1;
    for (; row && row < count; row = is_tree ? links->next[row] : row + 1) {
        if (tallies_has_cost(tallies, outline->kind, row))
            array_push(&children, row);
    }
    return children;
}

uint32_t outline_root(const struct outline *outline) {
    return outline->kind == VIEW_PATHS ? tallies_zoom(outline->tallies)->tree_root : 0;
}

static void list_rows(struct outline *outline) {
    array_extend(&outline->is_open, tallies_view(outline->tallies, outline->kind)->rows.count);
    outline->is_open.items[0] = true;
    outline->rows.count = 0;
    struct row_list waiting = {0};
    array_push(&waiting, outline_root(outline));
    while (waiting.count) {
        uint32_t row = waiting.items[--waiting.count];
        if (row)
            array_push(&outline->rows, row);
        if (!outline->is_open.items[row])
            continue;
        struct row_list children = children_of(outline, row);
        order_rows(outline, &children, outline->sort);
        while (children.count)
            array_push(&waiting, children.items[--children.count]);
        array_free(&children);
    }
    array_free(&waiting);
    outline->version = outline->tallies->version;
}

static bool move_to(struct outline *outline, uint32_t row) {
    for (size_t i = 0; i < outline->rows.count; i++) {
        if (outline->rows.items[i] == row) {
            outline->cursor.position = i;
            return true;
        }
    }
    return false;
}

static void relist(struct outline *outline, uint32_t selected) {
    list_rows(outline);
    outline->cursor.position = 0;
    while (selected && !move_to(outline, selected))
        selected = row_of(outline, selected)->parent;
}

bool outline_update(struct outline *outline) {
    if (outline->version == outline->tallies->version)
        return false;
    relist(outline, outline_selected(outline));
    return true;
}

bool outline_contains(const struct outline *outline, uint32_t row) {
    uint32_t root = outline_root(outline);
    uint32_t above = row;
    while (root && above > root)
        above = row_of(outline, above)->parent;
    return row && (!root || above == root) &&
           tallies_has_cost(outline->tallies, outline->kind, row);
}

bool outline_select(struct outline *outline, uint32_t row) {
    outline_update(outline);
    if (!outline_contains(outline, row))
        return false;
    if (move_to(outline, row))
        return true;
    for (uint32_t above = row; above;) {
        above = row_of(outline, above)->parent;
        outline->is_open.items[above] = true;
    }
    relist(outline, row);
    return true;
}

static bool is_last_level(const struct outline *outline, uint32_t row) {
    return outline->kind == VIEW_CALLERS &&
           row_of(outline, row)->depth == outline->tallies->callers.levels;
}

bool outline_can_open(const struct outline *outline, uint32_t row) {
    if (!row || !view_is_tree(outline->kind))
        return false;
    struct row_list children = children_of(outline, row);
    bool has_children = children.count > 0;
    array_free(&children);
    return has_children || is_last_level(outline, row);
}

void outline_show_callers(struct outline *outline, uint32_t function, unsigned levels) {
    tallies_set_callers(outline->tallies, function, levels);
    outline->is_open.count = 0;
    outline->cursor = (struct list_cursor){0};
    relist(outline, 0);
}

/* Whole call paths would take too long, so callers get more levels only as they are reached. Gives
 * the row's id afterwards. */
static uint32_t deepen_at(struct outline *outline, uint32_t row) {
    if (!is_last_level(outline, row))
        return row;
    struct tallies *tallies = outline->tallies;
    const struct view *view = tallies_view(tallies, VIEW_CALLERS);
    unsigned levels = tallies->callers.levels;
    uint32_t context = 0;
    while (view->contexts[context].owner != row)
        context++;
    outline_show_callers(outline, tallies->callers.function, levels * DEEPENING);
    row = view->contexts[context].owner;
    while (row_of(outline, row)->depth > levels)
        row = row_of(outline, row)->parent;
    outline_select(outline, row);
    return row;
}

/* 0 if there are none or several. */
static uint32_t only_child(const struct outline *outline, uint32_t row) {
    struct row_list children = children_of(outline, row);
    uint32_t child = children.count == 1 ? children.items[0] : 0;
    array_free(&children);
    return child;
}

void outline_set_open(struct outline *outline, bool is_open) {
    uint32_t row = outline_selected(outline);
    if (!outline_can_open(outline, row))
        return;
    if (is_open)
        row = deepen_at(outline, row);
    outline->is_open.items[row] = is_open;
    uint32_t next = is_open ? only_child(outline, row) : 0;
    for (size_t i = 0; next && i < LONGEST_CHAIN && !is_last_level(outline, next); i++) {
        outline->is_open.items[next] = true;
        next = only_child(outline, next);
    }
    relist(outline, row);
}

void outline_sort_next(struct outline *outline) {
    if (outline->sort != SORT_NAME)
        outline->sort++;
    else
        outline->sort = view_is_tree(outline->kind) ? SORT_INCLUSIVE : SORT_EXCLUSIVE;
    relist(outline, outline->cursor.position ? outline_selected(outline) : 0);
}

/* 0 if there is none. */
static uint32_t heaviest_child(const struct outline *outline, uint32_t row) {
    struct row_list children = children_of(outline, row);
    order_rows(outline, &children, SORT_INCLUSIVE);
    uint32_t heaviest = children.count ? children.items[0] : 0;
    array_free(&children);
    return heaviest;
}

/* A caller has no cost of its own that could end the path. */
void outline_follow_hot_path(struct outline *outline) {
    uint32_t row = outline_selected(outline);
    double start = outline_weight(outline, row, SUMMARY_INCLUSIVE);
    while (row) {
        row = deepen_at(outline, row);
        uint32_t next = heaviest_child(outline, row);
        double own =
            outline->kind == VIEW_PATHS ? outline_weight(outline, row, SUMMARY_EXCLUSIVE) : 0;
        if (!next || hot_path_ends(outline_weight(outline, next, SUMMARY_INCLUSIVE), own, start,
                                   USUAL_THRESHOLD))
            break;
        row = next;
    }
    outline_select(outline, row);
}
