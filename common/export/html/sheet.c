#include "export/html/sheet.h"

enum {
    COST_BYTES = 36 /* with its peak */
};

static double size_of(const struct column_cost *cost) {
    return fmax(fabs(cost->inclusive), fabs(cost->self));
}

/* A share is of the column's greatest cost. That is its total, unless some costs are negative. */
void sheet_init(struct sheet *sheet, struct columns *columns, struct view_request request,
                size_t room) {
    struct view view;
    view_build(&view, columns->run, &columns->costs.visits, &request);
    *sheet = (struct sheet){.columns = columns, .view = view};
    columns_list_sums(columns, &view, &sheet->costs);
    const struct column_cost *costs = sheet->costs.items;
    double *wholes = allocate(columns_count(columns), sizeof *wholes);
    for (size_t i = 0; i < sheet->costs.count; i++)
        wholes[costs[i].column] = fmax(wholes[costs[i].column], size_of(&costs[i]));
    struct row_demand *demands = allocate(view.rows.count, sizeof *demands);
    for (size_t i = 0; i < sheet->costs.count; i++) {
        struct row_demand *demand = &demands[costs[i].row];
        demand->weight = fmax(demand->weight, size_of(&costs[i]) / wholes[costs[i].column]);
        demand->bytes += COST_BYTES;
    }
    sheet->folding = folding_make(view.rows.items, demands, view.rows.count, room);
    free(demands);
    free(wholes);
}

void sheet_free(struct sheet *sheet) {
    view_free(&sheet->view);
    array_free(&sheet->costs);
    folding_free(&sheet->folding);
}

void sheet_put(const struct sheet *sheet, struct web_page *page) {
    struct json_writer *json = &page->json;
    folding_put_rows(&sheet->folding, sheet->view.rows.items, page);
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
