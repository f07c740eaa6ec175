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

static void align_functions(const struct line_site *sites, size_t count, uint32_t *partners) {
    struct aligned_items sides[SIDES] = {0};
    for (size_t i = 0; i < count; i++) {
        array_push(&sides[sites[i].side], sites[i].item);
        if (i + 1 < count && sites[i + 1].function == sites[i].function)
            continue;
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
        if (partner && series->rows.items[partner].line != sites[i].item.position)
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
    const struct place *place = &series->rows.items[row];
    const struct series_group *group = &series->groups.items[side];
    struct repeated_cost cost = series_cost(group, row, SUMMARY_INCLUSIVE, 1);
    double mean = fabs(cost.cost.mean);
    double variance = cost.sampling_variance / (double)group->runs;
    struct aligned_item item = {.id = row,
                                .position = place->line ? place->line : (int64_t)place->address,
                                .origin = series->function_lines.items[row],
                                .depth = place->depth,
                                .cost = mean,
                                .samples = variance > 0 ? mean * mean / variance : INFINITY};
    return (struct line_site){path_base(place->file), place->function, side, item};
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
        align_functions(sites.items + first, end - first, partners);
        if (*file)
            pair_leftovers(series, sites.items + first, end - first, partners);
    }
    array_free(&sites);
    return partners;
}
