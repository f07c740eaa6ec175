#include "export/html/sheet.h"

enum {
    COST_BYTES = 36 /* with its peak */
};

struct peak {
    double cost;
    size_t set;
};

static double size_of(const struct column_cost *cost) {
    return fmax(fabs(cost->inclusive), fabs(cost->self));
}

/* A share is of the column's greatest cost. That is its total, unless some costs are negative. */
void sheet_init(struct sheet *sheet, struct columns *columns, const struct view *view,
                size_t room) {
    *sheet = (struct sheet){.columns = columns, .view = view};
    columns_list_sums(columns, view, &sheet->costs);
    const struct column_cost *costs = sheet->costs.items;
    double *wholes = allocate(columns_count(columns), sizeof *wholes);
    for (size_t i = 0; i < sheet->costs.count; i++)
        wholes[costs[i].column] = fmax(wholes[costs[i].column], size_of(&costs[i]));
    struct row_demand *demands = allocate(view->rows.count, sizeof *demands);
    for (size_t i = 0; i < sheet->costs.count; i++) {
        struct row_demand *demand = &demands[costs[i].row];
        demand->weight = fmax(demand->weight, size_of(&costs[i]) / wholes[costs[i].column]);
        demand->bytes += COST_BYTES;
    }
    sheet->folding = folding_make(view->rows.items, demands, view->rows.count, room);
    free(demands);
    free(wholes);
}

void sheet_free(struct sheet *sheet) {
    array_free(&sheet->costs);
    folding_free(&sheet->folding);
}

void sheet_put(const struct sheet *sheet, struct web_page *page) {
    struct json_writer *json = &page->json;
    folding_put_rows(&sheet->folding, sheet->view->rows.items, page);
    json_begin_array(json, "costs");
    for (size_t i = 0; i < sheet->costs.count; i++) {
        const struct column_cost *cost = &sheet->costs.items[i];
        if (!folding_keeps(&sheet->folding, cost->row))
            continue;
        json_put_count(json, NULL, sheet->folding.positions[cost->row]);
        json_put_count(json, NULL, cost->column);
        page_put_cost(page, NULL, cost->inclusive);
        page_put_cost(page, NULL, cost->row ? cost->self : 0);
    }
    json_end_array(json);
}

static uint64_t key_of_cost(const struct column_cost *cost) {
    return (uint64_t)cost->row << 32 | cost->column;
}

/* `numbers` gives each cost's position in `peaks`, plus 1. */
static bool find_peaks(const struct sheet *sheet, struct id_map *numbers, struct peak *peaks,
                       struct error *error) {
    struct columns *columns = sheet->columns;
    struct column_costs costs = {0};
    struct tally tally;
    tally_init(&tally, &columns->costs, sheet->view);
    bool done = true;
    for (size_t set = 0; done && set < columns->sets.list.count; set++) {
        done = columns_list_set(columns, &tally, &columns->sets, set, &costs, error);
        for (size_t i = 0; done && i < costs.count; i++) {
            uint32_t number = id_map_get(numbers, key_of_cost(&costs.items[i]));
            if (number && costs.items[i].inclusive > peaks[number - 1].cost)
                peaks[number - 1] = (struct peak){costs.items[i].inclusive, set};
        }
    }
    tally_free(&tally);
    array_free(&costs);
    return done;
}

bool sheet_put_peaks(const struct sheet *sheet, struct web_page *page, struct error *error) {
    if (!sheet->columns->sets.list.count)
        return true;
    struct id_map numbers = {0};
    for (size_t i = 0; i < sheet->costs.count; i++) {
        if (folding_keeps(&sheet->folding, sheet->costs.items[i].row))
            id_map_number(&numbers, key_of_cost(&sheet->costs.items[i]), NULL);
    }
    struct peak *peaks = allocate(numbers.entries.count, sizeof *peaks);
    bool done = find_peaks(sheet, &numbers, peaks, error);
    json_begin_array(&page->json, "peaks");
    for (size_t i = 0; i < numbers.entries.count; i++) {
        char *name = columns_set_name(sheet->columns, peaks[i].set);
        page_put_cost(page, NULL, peaks[i].cost);
        page_put_text(page, NULL, peaks[i].cost > 0 ? name : "");
        free(name);
    }
    json_end_array(&page->json);
    free(peaks);
    id_map_free(&numbers);
    return done;
}
