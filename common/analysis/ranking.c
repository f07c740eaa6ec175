#include "analysis/ranking.h"

#include <math.h>

static int compare_names(const void *left, const void *right, void *argument) {
    const struct ranking_request *request = argument;
    struct place a = rows_place(request->rows, *(const uint32_t *)left);
    struct place b = rows_place(request->rows, *(const uint32_t *)right);
    int order = a.name == b.name ? 0 : strverscmp(a.name, b.name);
    if (!order && a.file != b.file)
        order = strcmp(a.file, b.file);
    if (!order)
        order = COMPARE(a.line, b.line);
    if (!order)
        order = strcmp(a.module, b.module);
    return order ? order : COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* A parent is at least as heavy as its child and less deep, so any first rows form a tree. */
static int compare_weights(const void *left, const void *right, void *argument) {
    const struct ranking_request *request = argument;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    int order = COMPARE(request->weights[b], request->weights[a]);
    if (!order)
        order = COMPARE(request->rows->items[a].depth, request->rows->items[b].depth);
    if (!order && request->ties)
        order = COMPARE(request->ties[b], request->ties[a]);
    return order ? order : compare_names(left, right, argument);
}

/* Puts each row before those that hang from it. Siblings keep their order. */
static void order_as_tree(struct ranking *ranking, const struct ranking_request *request) {
    uint32_t *first = allocate(request->rows->count, sizeof *first);
    uint32_t *next = allocate(request->rows->count, sizeof *next);
    for (size_t i = ranking->rows.count; i-- > 0;) {
        uint32_t row = ranking->rows.items[i];
        next[row] = first[request->rows->items[row].parent];
        first[request->rows->items[row].parent] = row;
    }
    ranking->rows.count = 0;
    for (uint32_t row = first[0]; row;) {
        array_push(&ranking->rows, row);
        if (first[row]) {
            row = first[row];
            continue;
        }
        while (row && !next[row])
            row = request->rows->items[row].parent;
        row = next[row];
    }
    free(first);
    free(next);
}

static bool is_kept(const struct ranking_request *request, uint32_t row) {
    return request->is_kept && request->is_kept[row];
}

/* Sorts the rows, and leaves the first `most` and those that are kept anyway. Returns the last of
 * the former, or 0 if there are fewer. */
static uint32_t keep_heaviest(struct ranking *ranking, struct ranking_request *request) {
    uint32_t *rows = ranking->rows.items;
    size_t count = 0;
    qsort_r(rows, ranking->rows.count, sizeof *rows, compare_weights, request);
    for (size_t i = 0; i < ranking->rows.count; i++) {
        if (!request->most || i < request->most || is_kept(request, rows[i]))
            rows[count++] = rows[i];
    }
    ranking->left_out += ranking->rows.count - count;
    ranking->rows.count = count;
    return request->most && count >= request->most ? rows[request->most - 1] : 0;
}

/* Most rows of a long list are lighter than the last that has a place so far, and need no sorting.
 */
static void choose_heaviest(struct ranking *ranking, struct ranking_request *request) {
    const size_t least_batch = 256;
    size_t count = ranking->rows.count;
    size_t limit = request->most ? 2 * request->most + least_batch : SIZE_MAX;
    uint32_t last = 0;
    ranking->rows.count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t row = ranking->rows.items[i];
        if (last && !is_kept(request, row) && compare_weights(&row, &last, request) > 0)
            ranking->left_out++;
        else
            ranking->rows.items[ranking->rows.count++] = row;
        if (ranking->rows.count == limit) {
            last = keep_heaviest(ranking, request);
            limit = 2 * ranking->rows.count + least_batch;
        }
    }
    keep_heaviest(ranking, request);
}

struct ranking ranking_make(const struct ranking_request *request) {
    struct ranking ranking = {0};
    struct ranking_request order = *request;
    double *weights = request->weights;
    array_reserve(&ranking.rows, 1);
    const struct row *rows = request->rows->items;
    for (uint32_t row = (uint32_t)request->rows->count - 1; request->is_tree && row > 0; row--) {
        uint32_t parent = rows[row].parent;
        if (request->depth && rows[row].depth >= request->depth)
            continue;
        if (isnan(weights[parent]) || weights[row] > weights[parent])
            weights[parent] = weights[row];
        if (is_kept(request, row))
            request->is_kept[parent] = true;
    }
    for (uint32_t row = 1; row < request->rows->count; row++) {
        if (request->is_tree && request->depth && rows[row].depth >= request->depth)
            continue;
        if (weights[row] >= request->least || is_kept(request, row))
            array_push(&ranking.rows, row);
        else if (!isnan(weights[row]))
            ranking.too_light++;
    }
    choose_heaviest(&ranking, &order);
    if (request->by_name)
        qsort_r(ranking.rows.items, ranking.rows.count, sizeof(uint32_t), compare_names, &order);
    if (request->is_tree)
        order_as_tree(&ranking, request);
    return ranking;
}
