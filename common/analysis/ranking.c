#include "analysis/ranking.h"

#include <math.h>

static int compare_names(const void *left, const void *right, void *argument) {
    const struct ranking_request *request = argument;
    const struct place *a = &request->rows[*(const uint32_t *)left];
    const struct place *b = &request->rows[*(const uint32_t *)right];
    int order = a->name == b->name ? 0 : strverscmp(a->name, b->name);
    if (!order && a->file != b->file)
        order = strcmp(a->file, b->file);
    if (!order)
        order = COMPARE(a->line, b->line);
    if (!order)
        order = strcmp(a->module, b->module);
    return order ? order : COMPARE(a, b);
}

/* A parent is at least as heavy as its child and less deep, so any first rows form a tree. */
static int compare_weights(const void *left, const void *right, void *argument) {
    const struct ranking_request *request = argument;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    int order = COMPARE(request->weights[b], request->weights[a]);
    if (!order)
        order = COMPARE(request->rows[a].depth, request->rows[b].depth);
    if (!order && request->ties)
        order = COMPARE(request->ties[b], request->ties[a]);
    return order ? order : compare_names(left, right, argument);
}

/* Puts each row before those that hang from it. Siblings keep their order. */
static void order_as_tree(struct ranking *ranking, const struct ranking_request *request) {
    uint32_t *first = allocate(request->count, sizeof *first);
    uint32_t *next = allocate(request->count, sizeof *next);
    for (size_t i = ranking->rows.count; i-- > 0;) {
        uint32_t row = ranking->rows.items[i];
        next[row] = first[request->rows[row].parent];
        first[request->rows[row].parent] = row;
    }
    ranking->rows.count = 0;
    for (uint32_t row = first[0]; row;) {
        array_push(&ranking->rows, row);
        if (first[row]) {
            row = first[row];
            continue;
        }
        while (row && !next[row])
            row = request->rows[row].parent;
        row = next[row];
    }
    free(first);
    free(next);
}

static bool is_kept(const struct ranking_request *request, uint32_t row) {
    return request->is_kept && request->is_kept[row];
}

struct ranking ranking_make(const struct ranking_request *request) {
    struct ranking ranking = {0};
    struct ranking_request order = *request;
    double *weights = request->weights;
    array_reserve(&ranking.rows, 1);
    for (uint32_t row = (uint32_t)request->count - 1; row > 0; row--) {
        const struct place *place = &request->rows[row];
        if (request->is_tree && request->depth && place->depth >= request->depth)
            continue;
        if (request->is_tree &&
            (isnan(weights[place->parent]) || weights[row] > weights[place->parent]))
            weights[place->parent] = weights[row];
        if (request->is_tree && is_kept(request, row))
            request->is_kept[place->parent] = true;
        if (weights[row] >= request->least || is_kept(request, row))
            array_push(&ranking.rows, row);
        else if (!isnan(weights[row]))
            ranking.too_light++;
    }
    qsort_r(ranking.rows.items, ranking.rows.count, sizeof(uint32_t), compare_weights, &order);
    size_t count = 0;
    for (size_t i = 0; i < ranking.rows.count; i++) {
        if (!request->most || i < request->most || is_kept(request, ranking.rows.items[i]))
            ranking.rows.items[count++] = ranking.rows.items[i];
    }
    ranking.left_out = ranking.rows.count - count;
    ranking.rows.count = count;
    if (request->by_name)
        qsort_r(ranking.rows.items, ranking.rows.count, sizeof(uint32_t), compare_names, &order);
    if (request->is_tree)
        order_as_tree(&ranking, request);
    return ranking;
}
