/* The page of a comparison: a differential flame graph. Its two columns are the sides. */
#include "base/file.h"
#include "export/export.h"
#include "export/html/folding.h"
#include "export/shown.h"

enum {
    CHANGE_BYTES = 80,
    MOST_FUNCTIONS = 2000,
};

/* The comparison's list, with the total as row 0. */
struct change_tree {
    ARRAY(const struct change *) changes;
    struct rows rows;
};

/* The list is in preorder, so a row's parent is the last one before it that is less deep. */
static void list_rows(struct change_tree *tree, const struct comparison *comparison) {
    array_push(&tree->changes, &comparison->total);
    rows_add_place(&tree->rows, comparison->total.place);
    for (uint32_t previous = 0; previous < comparison->list.count; previous++) {
        const struct change *change = &comparison->list.items[previous];
        struct place place = change->place;
        place.parent = previous;
        while (place.parent && tree->rows.items[place.parent].depth >= place.depth)
            place.parent = tree->rows.items[place.parent].parent;
        array_push(&tree->changes, change);
        rows_add_place(&tree->rows, place);
    }
}

static double size_of(const struct change *change) {
    const struct difference *inclusive = &change->parts[SUMMARY_INCLUSIVE];
    return fmax(fabs(inclusive->a), fabs(inclusive->b));
}

static struct folding fold(const struct change_tree *tree, size_t room) {
    struct row_demand *demands = allocate(tree->rows.count, sizeof *demands);
    double whole = 0;
    for (size_t row = 0; row < tree->rows.count; row++)
        whole = fmax(whole, size_of(tree->changes.items[row]));
    for (size_t row = 0; whole > 0 && row < tree->rows.count; row++)
        demands[row] = (struct row_demand){size_of(tree->changes.items[row]) / whole, CHANGE_BYTES};
    struct folding folding = folding_make(&tree->rows, demands, room);
    free(demands);
    return folding;
}

static void put_costs(struct web_page *page, const struct change *change, uint32_t position) {
    const struct difference *inclusive = &change->parts[SUMMARY_INCLUSIVE];
    const struct difference *self = &change->parts[SUMMARY_EXCLUSIVE];
    for (size_t side = 0; side < SIDES; side++) {
        json_put_count(&page->json, NULL, position);
        json_put_count(&page->json, NULL, side);
        page_put_cost(page, NULL, side == SIDE_A ? inclusive->a : inclusive->b);
        page_put_cost(page, NULL, position == 0 ? 0 : side == SIDE_A ? self->a : self->b);
    }
}

static void put_margins(struct web_page *page, const struct change *change) {
    for (size_t part = 0; part < SUMMARY_PARTS; part++)
        page_put_cost(page, NULL,
                      isnan(change->parts[part].margin) ? 0 : change->parts[part].margin);
}

/* The list has the greatest changes first. */
static void put_functions(struct web_page *page, const struct comparison *by_function) {
    json_begin_array(&page->json, "changes");
    for (size_t i = 0; i < MIN(by_function->list.count, MOST_FUNCTIONS); i++) {
        const struct change *change = &by_function->list.items[i];
        json_begin_array(&page->json, NULL);
        page_put_place(page, NULL, &change->place);
        for (size_t part = 0; part < SUMMARY_PARTS; part++) {
            page_put_cost(page, NULL, change->parts[part].a);
            page_put_cost(page, NULL, change->parts[part].b);
        }
        put_margins(page, change);
        json_end_array(&page->json);
    }
    json_end_array(&page->json);
}

static void put_stacks(struct web_page *page, const struct comparison *comparison) {
    struct json_writer *json = &page->json;
    struct change_tree tree = {0};
    list_rows(&tree, comparison);
    struct folding folding = fold(&tree, page_room(page));
    json_begin_object(json, "stacks");
    folding_apply(&folding, &tree.rows);
    folding_put_rows(&folding.outcome, &tree.rows, page);
    json_begin_array(json, "costs");
    for (uint32_t row = 0; row < tree.changes.count; row++) {
        if (folding_keeps(&folding, row))
            put_costs(page, tree.changes.items[row], folding.positions[row]);
    }
    json_end_array(json);
    json_end_object(json);
    json_begin_array(json, "margins");
    for (uint32_t row = 0; row < tree.changes.count; row++) {
        if (folding_keeps(&folding, row))
            put_margins(page, tree.changes.items[row]);
    }
    json_end_array(json);
    folding_free(&folding);
    array_free(&tree.changes);
    rows_free(&tree.rows);
}

static void put_side(struct web_page *page, const struct comparison *comparison, enum side side) {
    const struct series_group *group = &comparison->sides[side];
    const struct difference *total = &comparison->total.parts[SUMMARY_INCLUSIVE];
    struct json_writer *json = &page->json;
    json_begin_object(json, NULL);
    page_put_metric(page, &group->metric, comparison->is_time ? 1 : 0);
    page_put_cost(page, "total", side == SIDE_A ? total->a : total->b);
    json_begin_object(json, "side");
    json_put_text(json, "label", group->label);
    json_put_count(json, "runs", group->runs);
    json_put_text(json, "preparation", group->preparation);
    json_end_object(json);
    json_end_object(json);
}

bool export_html_comparison(const struct comparison *comparison,
                            const struct comparison *by_function, struct output *output,
                            struct error *error) {
    for (enum side side = 0; side < SIDES; side++) {
        const struct metric *metric = &comparison->sides[side].metric;
        if (!metric_has_shares(metric))
            return shown_metrics_refuse(metric, error);
    }
    struct web_page page;
    page_init(&page);
    json_put_text(&page.json, "title", path_base(comparison->sides[SIDE_B].totals.program));
    json_begin_array(&page.json, "metrics");
    for (enum side side = 0; side < SIDES; side++)
        put_side(&page, comparison, side);
    json_end_array(&page.json);
    put_functions(&page, by_function);
    put_stacks(&page, comparison);
    bool done = page_write(&page, output, error);
    page_free(&page);
    return done;
}
