#include "export/html/folding.h"

#include <math.h>

enum {
    ROW_BYTES = 12
};

static int compare_weights(const void *left, const void *right, void *argument) {
    const struct row_demand *demands = argument;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    if (demands[a].weight != demands[b].weight)
        return COMPARE(demands[b].weight, demands[a].weight);
    return COMPARE(a, b);
}

/* The rows that have weight, the weightiest first. The caller frees the array. */
static uint32_t *order_rows(const struct place *rows, struct row_demand *demands, size_t count,
                            size_t *listed) {
    uint32_t *order = allocate(count, sizeof *order);
    *listed = 0;
    for (uint32_t row = (uint32_t)count - 1; row > 0; row--) {
        struct row_demand *parent = &demands[rows[row].parent];
        parent->weight = fmax(parent->weight, demands[row].weight);
        if (demands[row].weight > 0)
            order[(*listed)++] = row;
    }
    qsort_r(order, *listed, sizeof *order, compare_weights, demands);
    return order;
}

struct folding folding_make(const struct place *rows, struct row_demand *demands, size_t count,
                            size_t room) {
    struct folding folding = {allocate(count, sizeof(uint32_t)), .count = count};
    struct id_map places = {0};
    size_t listed;
    uint32_t *order = order_rows(rows, demands, count, &listed);
    size_t bytes = 0;
    for (size_t i = 0; i < listed; i++) {
        const struct place *place = &rows[order[i]];
        uint64_t key = ((uint64_t)place->function << 32 | place->line) ^ place->address;
        bool is_new;
        id_map_number(&places, key, &is_new);
        bytes += ROW_BYTES + demands[order[i]].bytes + (is_new ? page_place_bytes(place) : 0);
        if (bytes > room) {
            folding.folded = listed - i;
            folding.greatest_share = demands[order[i]].weight;
            break;
        }
        folding.positions[order[i]] = 1;
    }
    uint32_t next = 1;
    for (size_t row = 1; row < count; row++) {
        if (folding.positions[row])
            folding.positions[row] = next++;
    }
    id_map_free(&places);
    free(order);
    return folding;
}

void folding_put_rows(const struct folding *folding, const struct place *rows,
                      struct web_page *page) {
    struct json_writer *json = &page->json;
    json_begin_array(json, "rows");
    for (uint32_t row = 0; row < folding->count; row++) {
        if (!folding_keeps(folding, row))
            continue;
        struct place place = row ? rows[row] : place_named("all");
        page_put_place(page, NULL, &place);
        json_put_count(json, NULL, folding->positions[row] - folding->positions[place.parent]);
        json_put_count(json, NULL, place.activity);
    }
    json_end_array(json);
    json_put_count(json, "folded", folding->folded);
    page_put_cost(page, "foldedShare", folding->greatest_share);
}

uint32_t *folding_targets(const struct folding *folding, const struct place *rows) {
    uint32_t *targets = allocate(folding->count, sizeof *targets);
    for (uint32_t row = 1; row < folding->count; row++)
        targets[row] =
            folding_keeps(folding, row) ? folding->positions[row] : targets[rows[row].parent];
    return targets;
}
