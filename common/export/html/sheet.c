#include "export/html/sheet.h"

enum {
    COST_BYTES = 36 /* with its peak */
};

/* 0 for what the page does not show. */
static double size_of(const struct columns *columns, const struct row_cost *cost) {
    if (!columns->of_metric[cost->metric])
        return 0;
    return fmax(fabs(cost->parts[SUMMARY_INCLUSIVE]), fabs(cost->parts[SUMMARY_EXCLUSIVE]));
}

/* A share is of the column's greatest cost. That is its total, unless some costs are negative. */
static struct folding choose_rows(const struct sheet *sheet, const struct row_sums *sums,
                                  size_t room) {
    const struct columns *columns = sheet->columns;
    double *wholes = allocate(columns->metric_count, sizeof *wholes);
    for (size_t i = 0; i < sums->count; i++) {
        const struct row_cost *cost = &sums->items[i];
        wholes[cost->metric] = fmax(wholes[cost->metric], size_of(columns, cost));
    }
    struct row_demand *demands = allocate(sheet->view.rows.count, sizeof *demands);
    for (size_t i = 0; i < sums->count; i++) {
        const struct row_cost *cost = &sums->items[i];
        struct row_demand *demand = &demands[cost->row];
        if (size_of(columns, cost) == 0)
            continue;
        demand->weight = fmax(demand->weight, size_of(columns, cost) / wholes[cost->metric]);
        demand->bytes += COST_BYTES;
    }
    struct folding folding = folding_make(&sheet->view.rows, demands, room);
    free(demands);
    free(wholes);
    return folding;
}

static void fold_view(struct sheet *sheet, const struct folding *folding) {
    struct view *view = &sheet->view;
    uint32_t *targets = allocate(view->rows.count, sizeof *targets);
    for (uint32_t row = 1; row < view->rows.count; row++)
        targets[row] = folding_keeps(folding, row) ? folding->positions[row]
                                                   : targets[view->rows.items[row].parent];
    for (size_t id = 0; id < cct_size(sheet->columns->costs.tree); id++) {
        struct view_context *context = &view->contexts[id];
        uint32_t owner = targets[context->owner];
        context->owner = context->owner && !owner ? (uint32_t)folding->outcome.kept : owner;
        context->opens = targets[context->opens];
        context->already_open = targets[context->already_open] & INT32_MAX;
        if (context->opens == context->already_open)
            context->opens = context->already_open = 0;
    }
    free(targets);
    folding_apply(folding, &view->rows);
    rows_add_place(&view->rows, place_named("<folded>"));
}

void sheet_init(struct sheet *sheet, struct columns *columns, struct view_request request,
                size_t room) {
    *sheet = (struct sheet){.columns = columns};
    view_build(&sheet->view, columns->run, &columns->costs.visits, &request);
    struct row_sums sums = tally_sums(&columns->costs, &sheet->view);
    shown_metrics_derive(&columns->shown, &sums);
    struct folding folding = choose_rows(sheet, &sums, room);
    for (size_t i = 0; i < sums.count; i++) {
        const struct row_cost *cost = &sums.items[i];
        if (folding_keeps(&folding, cost->row) && size_of(columns, cost) != 0)
            memcpy(row_sums_at(&sheet->sums, folding.positions[cost->row], cost->metric),
                   cost->parts, sizeof cost->parts);
    }
    row_sums_free(&sums);
    fold_view(sheet, &folding);
    sheet->folding = folding.outcome;
    folding_free(&folding);
}

void sheet_free(struct sheet *sheet) {
    view_free(&sheet->view);
    row_sums_free(&sheet->sums);
}

void sheet_put(const struct sheet *sheet, struct web_page *page) {
    struct json_writer *json = &page->json;
    folding_put_rows(&sheet->folding, &sheet->view.rows, page);
    json_begin_array(json, "costs");
    for (size_t i = 0; i < sheet->sums.count; i++) {
        const struct row_cost *cost = &sheet->sums.items[i];
        json_put_count(json, NULL, cost->row);
        json_put_count(json, NULL, sheet->columns->of_metric[cost->metric] - 1);
        page_put_cost(page, NULL, cost->parts[SUMMARY_INCLUSIVE]);
        page_put_cost(page, NULL, cost->row ? cost->parts[SUMMARY_EXCLUSIVE] : 0);
    }
    json_end_array(json);
}
