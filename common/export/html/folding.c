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
static uint32_t *order_rows(const struct row *rows, struct row_demand *demands, size_t count,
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

struct folding folding_make(const struct rows *rows, struct row_demand *demands, size_t room) {
    struct folding folding = {allocate(rows->count, sizeof(uint32_t)), .outcome.kept = 1};
    struct id_map places = {0};
    size_t listed;
    uint32_t *order = order_rows(rows->items, demands, rows->count, &listed);
    size_t bytes = 0;
    for (size_t i = 0; i < listed; i++) {
        struct place place = rows_place(rows, order[i]);
        bool is_new;
        id_map_number(&places, id_map_key(place.function, place.line) ^ place.address, &is_new);
        bytes += ROW_BYTES + demands[order[i]].bytes + (is_new ? page_place_bytes(&place) : 0);
        if (bytes > room) {
            folding.outcome.folded = listed - i;
            folding.outcome.greatest_share = demands[order[i]].weight;
            break;
        }
        folding.positions[order[i]] = 1;
    }
    for (size_t row = 1; row < rows->count; row++) {
        if (folding.positions[row])
            folding.positions[row] = (uint32_t)folding.outcome.kept++;
    }
    id_map_free(&places);
    free(order);
    return folding;
}

void folding_apply(const struct folding *folding, struct rows *rows) {
    struct rows kept = {.run = rows->run};
    for (uint32_t row = 0; row < rows->count; row++) {
        if (!folding_keeps(folding, row))
            continue;
        struct place place = rows_place(rows, row);
        place.parent = folding->positions[place.parent];
        rows_add_place(&kept, place);
    }
    rows_free(rows);
    *rows = kept;
}

void folding_put_rows(const struct folding_outcome *outcome, const struct rows *rows,
                      struct web_page *page) {
    struct json_writer *json = &page->json;
    json_begin_array(json, "rows");
    for (uint32_t row = 0; row < outcome->kept; row++) {
        struct place place = row ? rows_place(rows, row) : place_named("all");
        page_put_place(page, NULL, &place);
        json_put_count(json, NULL, row - place.parent);
        json_put_count(json, NULL, place.activity);
    }
    json_end_array(json);
    json_put_count(json, "folded", outcome->folded);
    page_put_cost(page, "foldedShare", outcome->greatest_share);
}
