#include "analysis/compare/line_match.h"

#include "analysis/compare/metric_match.h"
#include "base/file.h"

/* The best alignment has the greatest score. A pair scores by its samples, up to a limit, and by
 * how alike its costs are. So a line of a few samples is never taken to have moved by itself. */
static const double MOST_SAMPLES = 8;
static const double UNLIKE_SHARE = 0.4; /* of the score, which even very different costs get */
static const double MOVE_PENALTY = 3;
static const double DISTANCE_BONUS = 1;   /* for two pairs that have kept their distance */
static const double SMALL_PENALTY = 0.01; /* for moving with the start of the function */

enum {
    MOST_PAIRS = 1 << 22, /* in one function; beyond that, lines match by their numbers */
};

struct line_site {
    const char *file;
    uint32_t function;
    enum side side;
    int64_t position; /* its line, or else its address */
    uint32_t row, function_line;
    double cost, samples;
};

struct site_range {
    const struct line_site *items;
    size_t count;
};

/* The best alignment that ends in some pair. Pairs are numbered from 1. */
struct alignment {
    double score;
    uint32_t last;
};

static int compare_by_function(const void *left, const void *right) {
    const struct line_site *a = left;
    const struct line_site *b = right;
    int order = strcmp(a->file, b->file);
    if (!order)
        order = COMPARE(a->function, b->function);
    if (!order)
        order = COMPARE(a->side, b->side);
    return order ? order : COMPARE(a->position, b->position);
}

static int compare_by_position(const void *left, const void *right) {
    const struct line_site *a = left;
    const struct line_site *b = right;
    int order = COMPARE(a->position, b->position);
    return order ? order : COMPARE(a->side, b->side);
}

static double score_of_pair(const struct line_site *a, const struct line_site *b) {
    double likeness = fmin(a->cost, b->cost) / fmax(a->cost, b->cost);
    double samples = fmin(fmin(a->samples, b->samples), MOST_SAMPLES);
    return samples * (UNLIKE_SHARE + (1 - UNLIKE_SHARE) * likeness * likeness);
}

static struct alignment better(struct alignment a, struct alignment b) {
    return b.score > a.score ? b : a;
}

/* An alignment starts for nothing if the line has stayed, or has moved with its function. */
static double first_penalty(const struct line_site *a, const struct line_site *b) {
    int64_t shift = b->position - a->position;
    if (shift == 0)
        return 0;
    bool has_starts = a->function_line && b->function_line;
    bool moves_along = has_starts && shift == (int64_t)b->function_line - a->function_line;
    return moves_along ? SMALL_PENALTY : MOVE_PENALTY;
}

/* A pair follows either the latest pair of the same shift, or at a price the best of all that lie
 * before it on both sides. */
static void align(struct site_range a, struct site_range b, uint32_t *partners) {
    uint32_t *previous = allocate(a.count * b.count + 1, sizeof *previous);
    struct alignment *best_before = allocate(b.count + 1, sizeof *best_before); /* by B's site */
    struct id_map shifts = {0};
    ARRAY(struct alignment) of_shift = {0};
    for (size_t i = 0; i < a.count; i++) {
        for (size_t j = b.count; j-- > 0;) {
            uint32_t pair = (uint32_t)(i * b.count + j + 1);
            uint64_t shift = (uint64_t)(b.items[j].position - a.items[i].position);
            uint32_t slot = id_map_number(&shifts, shift, NULL);
            array_extend(&of_shift, slot + 1);
            struct alignment best = {-first_penalty(&a.items[i], &b.items[j]), 0};
            best = better(
                best, (struct alignment){best_before[j].score - MOVE_PENALTY, best_before[j].last});
            if (of_shift.items[slot].last)
                best = better(best, (struct alignment){of_shift.items[slot].score + DISTANCE_BONUS,
                                                       of_shift.items[slot].last});
            previous[pair] = best.last;
            best = (struct alignment){best.score + score_of_pair(&a.items[i], &b.items[j]), pair};
            of_shift.items[slot] = best;
            best_before[j + 1] = better(best_before[j + 1], best);
        }
        for (size_t j = 1; j <= b.count; j++)
            best_before[j] = better(best_before[j], best_before[j - 1]);
    }
    for (uint32_t pair = best_before[b.count].last; pair; pair = previous[pair]) {
        uint32_t row_a = a.items[(pair - 1) / b.count].row;
        uint32_t row_b = b.items[(pair - 1) % b.count].row;
        partners[row_a] = row_b;
        partners[row_b] = row_a;
    }
    free(previous);
    free(best_before);
    id_map_free(&shifts);
    array_free(&of_shift);
}

static void align_functions(const struct line_site *sites, size_t count, uint32_t *partners) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t count_a = 0;
        for (; end < count && sites[end].function == sites[first].function; end++)
            count_a += sites[end].side == SIDE_A;
        size_t count_b = end - first - count_a;
        if (count_a && count_b && count_a * count_b <= MOST_PAIRS)
            align((struct site_range){sites + first, count_a},
                  (struct site_range){sites + first + count_a, count_b}, partners);
    }
}

/* A line of a template or a macro lies in several functions, and each run may show another. */
static void pair_leftovers(const struct series *series, struct line_site *sites, size_t count,
                           uint32_t *partners) {
    for (size_t i = 0; i < count; i++) {
        uint32_t partner = partners[sites[i].row];
        if (partner && series->rows.items[partner].line != sites[i].position)
            return; /* the file was edited, so equal numbers mean nothing */
    }
    qsort(sites, count, sizeof *sites, compare_by_position);
    for (size_t i = 1; i < count; i++) {
        const struct line_site *a = &sites[i - 1];
        const struct line_site *b = &sites[i];
        if (a->position == b->position && a->side != b->side && !partners[a->row] &&
            !partners[b->row]) {
            partners[a->row] = b->row;
            partners[b->row] = a->row;
        }
    }
}

static struct line_site site_of_row(const struct series *series, uint32_t row, enum side side) {
    const struct place *place = &series->rows.items[row];
    const struct series_group *group = &series->groups.items[side];
    struct repeated_cost cost = series_cost(group, row, SUMMARY_INCLUSIVE, 1);
    double mean = fabs(cost.cost.mean);
    double variance = cost.sampling_variance / (double)group->runs;
    return (struct line_site){.file = path_base(place->file),
                              .function = place->function,
                              .side = side,
                              .position = place->line ? place->line : (int64_t)place->address,
                              .row = row,
                              .function_line = series->function_lines.items[row],
                              .cost = mean,
                              .samples = variance > 0 ? mean * mean / variance : MOST_SAMPLES};
}

uint32_t *match_lines(const struct series *series) {
    uint32_t *partners = allocate(series->rows.count, sizeof *partners);
    ARRAY(struct line_site) sites = {0};
    for (uint32_t row = 1; row < series->rows.count; row++) {
        for (enum side side = 0; side < SIDES; side++) {
            struct line_site site = site_of_row(series, row, side);
            if (site.cost > 0)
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
