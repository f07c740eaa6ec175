#include "analysis/compare/line_match.h"

#include "analysis/compare/alignment.h"
#include "analysis/compare/metric_match.h"
#include "base/file.h"

struct line_site {
    const char *file;
    uint32_t function;
    enum side side;
    struct aligned_item item; /* its id is the row, and its position the line or else the address */
};

static int compare_by_function(const void *left, const void *right) {
    const struct line_site *a = left;
    const struct line_site *b = right;
    int order = strcmp(a->file, b->file);
    if (!order)
        order = COMPARE(a->function, b->function);
    if (!order)
        order = COMPARE(a->side, b->side);
    return order ? order : COMPARE(a->item.position, b->item.position);
}

static int compare_by_position(const void *left, const void *right) {
    const struct line_site *a = left;
    const struct line_site *b = right;
    int order = COMPARE(a->item.position, b->item.position);
    return order ? order : COMPARE(a->side, b->side);
}

/* The line of an item, had its function started where that of `other` does. */
static int64_t line_beside(const struct aligned_item *other, const struct aligned_item *item,
                           int64_t line) {
    return item->origin && other->origin ? line - item->origin + other->origin : line;
}

/* gfortran gives a vectorised loop the last line of its body. This finds the loop of the other side
 * that such a one is a copy of: the last before that line, if it reaches into the body; or NULL. */
static const struct aligned_item *find_original(const struct series *series,
                                                const struct aligned_item *loop,
                                                const struct aligned_items *others) {
    struct row_lines body = series->lines.items[loop->id];
    const struct aligned_item *found = NULL;
    for (size_t i = 0; body.last && body.last <= loop->position && i < others->count; i++) {
        const struct aligned_item *other = &others->items[i];
        int64_t line = line_beside(other, loop, loop->position);
        if (other->position == line)
            return NULL;
        if (other->position < line && other->depth == loop->depth)
            found = other;
    }
    return found && series->lines.items[found->id].last >= line_beside(found, loop, body.first)
               ? found
               : NULL;
}

static double cost_of_item(const struct aligned_items *items, uint32_t id) {
    for (size_t i = 0; i < items->count; i++) {
        if (items->items[i].id == id)
            return items->items[i].cost;
    }
    return 0;
}

static bool has_moved_pair(const struct aligned_items sides[SIDES], const uint32_t *partners) {
    for (size_t i = 0; i < sides[SIDE_A].count; i++) {
        const struct aligned_item *a = &sides[SIDE_A].items[i];
        for (size_t j = 0; partners[a->id] && j < sides[SIDE_B].count; j++) {
            const struct aligned_item *b = &sides[SIDE_B].items[j];
            if (partners[a->id] == b->id && line_beside(a, b, b->position) != a->position)
                return true;
        }
    }
    return false;
}

/* Of several copies of a loop, the costliest gets the partner. */
static void pair_copies(const struct series *series, const struct aligned_items *loops,
                        const struct aligned_items *others, uint32_t *partners) {
    for (const struct aligned_item *loop = loops->items; loop < loops->items + loops->count;
         loop++) {
        const struct aligned_item *original = find_original(series, loop, others);
        if (!original || loop->cost <= cost_of_item(loops, partners[original->id]))
            continue;
        partners[partners[original->id]] = 0;
        partners[original->id] = loop->id;
        partners[loop->id] = original->id;
    }
}

/* False, with no pairs made, if the function has no such copies, or was edited: a short loop that
 * has moved would then look like one. */
static bool align_with_copies(const struct series *series, const struct aligned_items sides[SIDES],
                              uint32_t *partners) {
    const size_t most_loops = 1000;
    size_t count = sides[SIDE_A].count + sides[SIDE_B].count;
    struct aligned_items plain[SIDES] = {0};
    for (size_t side = 0; count < most_loops && side < SIDES; side++) {
        for (size_t i = 0; i < sides[side].count; i++) {
            if (!find_original(series, &sides[side].items[i], &sides[!side]))
                array_push(&plain[side], sides[side].items[i]);
        }
    }
    bool has_copies = count < most_loops && plain[SIDE_A].count + plain[SIDE_B].count < count;
    if (has_copies)
        align_items(&plain[SIDE_A], &plain[SIDE_B], partners);
    has_copies = has_copies && !has_moved_pair(plain, partners);
    for (size_t side = 0; side < SIDES; side++) {
        if (has_copies)
            pair_copies(series, &sides[side], &sides[!side], partners);
        for (size_t i = 0; !has_copies && i < plain[side].count; i++)
            partners[plain[side].items[i].id] = 0;
        array_free(&plain[side]);
    }
    return has_copies;
}

static void align_functions(const struct series *series, const struct line_site *sites,
                            size_t count, uint32_t *partners) {
    struct aligned_items sides[SIDES] = {0};
    for (size_t i = 0; i < count; i++) {
        array_push(&sides[sites[i].side], sites[i].item);
        if (i + 1 < count && sites[i + 1].function == sites[i].function)
            continue;
        if (!align_with_copies(series, sides, partners))
            align_items(&sides[SIDE_A], &sides[SIDE_B], partners);
        sides[SIDE_A].count = sides[SIDE_B].count = 0;
    }
    array_free(&sides[SIDE_A]);
    array_free(&sides[SIDE_B]);
}

/* A line of a template or a macro lies in several functions, and each run may show another. */
static void pair_leftovers(const struct series *series, struct line_site *sites, size_t count,
                           uint32_t *partners) {
    for (size_t i = 0; i < count; i++) {
        uint32_t partner = partners[sites[i].item.id];
        if (partner && rows_place(&series->rows, partner).line != sites[i].item.position)
            return; /* the file was edited, so equal numbers mean nothing */
    }
    qsort(sites, count, sizeof *sites, compare_by_position);
    for (size_t i = 1; i < count; i++) {
        const struct line_site *a = &sites[i - 1];
        const struct line_site *b = &sites[i];
        if (a->item.position == b->item.position && a->side != b->side && !partners[a->item.id] &&
            !partners[b->item.id]) {
            partners[a->item.id] = b->item.id;
            partners[b->item.id] = a->item.id;
        }
    }
}

static struct line_site site_of_row(const struct series *series, uint32_t row, enum side side) {
    struct place place = rows_place(&series->rows, row);
    const struct series_group *group = &series->groups.items[side];
    struct repeated_cost cost = series_cost(group, row, SUMMARY_INCLUSIVE, 1);
    double mean = fabs(cost.cost.mean);
    double variance = cost.sampling_variance / (double)group->runs;
    struct aligned_item item = {.id = row,
                                .position = place.line ? place.line : (int64_t)place.address,
                                .origin = series->lines.items[row].function,
                                .depth = place.depth,
                                .cost = mean,
                                .samples = variance > 0 ? mean * mean / variance : INFINITY};
    return (struct line_site){path_base(place.file), place.function, side, item};
}

uint32_t *match_lines(const struct series *series) {
    uint32_t *partners = allocate(series->rows.count, sizeof *partners);
    ARRAY(struct line_site) sites = {0};
    for (uint32_t row = 1; row < series->rows.count; row++) {
        for (enum side side = 0; side < SIDES; side++) {
            struct line_site site = site_of_row(series, row, side);
            if (site.item.cost > 0)
                array_push(&sites, site);
        }
    }
    array_sort(&sites, compare_by_function);
    for (size_t first = 0, end = 0; first < sites.count; first = end) {
        const char *file = sites.items[first].file;
        while (end < sites.count && strcmp(sites.items[end].file, file) == 0)
            end++;
        align_functions(series, sites.items + first, end - first, partners);
        if (*file)
            pair_leftovers(series, sites.items + first, end - first, partners);
    }
    array_free(&sites);
    return partners;
}
