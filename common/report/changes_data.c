/* The report of hpc-diff for programs: CSV and JSON. */
#include "report/changes.h"

#include "report/sections.h"

static void add_intervals(struct table *table) {
    static const char *const titles[SUMMARY_PARTS][2] = {
        {"inclusive_low", "inclusive_high"},
        {"exclusive_low", "exclusive_high"},
    };
    for (size_t part = 0; part < SUMMARY_PARTS; part++) {
        table_add(table, titles[part][0], CELL_COST, CHANGE_OFFSET(part, low));
        table_add(table, titles[part][1], CELL_COST, CHANGE_OFFSET(part, high));
    }
    table_add(table, "noise", CELL_FLAG, offsetof(struct change, is_noise));
}

static struct table data_table(const struct printer *printer, const struct comparison *comparison,
                               const struct comparison_request *request) {
    static const char *const titles[SUMMARY_PARTS][4] = {
        {"inclusive_a", "inclusive_b", "inclusive_change", "inclusive_percent"},
        {"exclusive_a", "exclusive_b", "exclusive_change", "exclusive_percent"},
    };
    struct table table = TABLE_OF(&comparison->list);
    if (request->is_total_only && printer->options.is_csv) {
        table.items = &comparison->total;
        table.count = 1;
    }
    table_add_place(&table);
    for (size_t part = 0; part < SUMMARY_PARTS; part++) {
        table_add(&table, titles[part][0], CELL_COST, CHANGE_OFFSET(part, a));
        table_add(&table, titles[part][1], CELL_COST, CHANGE_OFFSET(part, b));
        table_add(&table, titles[part][2], CELL_COST, CHANGE_OFFSET(part, change));
        table_add(&table, titles[part][3], CELL_PERCENT, CHANGE_OFFSET(part, percent));
    }
    if (request->by == VIEW_PATHS)
        table_add(&table, "depth", CELL_INDEX, offsetof(struct change, place.depth));
    if (!isnan(request->limit))
        table_add(&table, "over", CELL_FLAG, offsetof(struct change, is_over));
    if (printer->options.is_json || comparison->has_intervals)
        add_intervals(&table);
    if (printer->options.is_json)
        table_add(&table, "mark", CELL_TEXT, offsetof(struct change, mark));
    return table;
}

static void put_side(struct json_writer *json, const char *key, const struct series_group *side,
                     double total) {
    json_begin_object(json, key);
    json_put_text(json, "metric", side->metric.name);
    json_put_number(json, "total", total);
    json_put_count(json, "threads", side->totals.threads);
    json_put_number(json, "ranks", side->totals.ranks ? (double)side->totals.ranks : NAN);
    json_put_count(json, "runs", side->runs);
    json_end_object(json);
}

void report_changes_as_data(struct printer *printer, const struct comparison *comparison,
                            const struct comparison_request *request) {
    struct table table = data_table(printer, comparison, request);
    if (printer->options.is_csv) {
        table_print_csv(&table, printer);
        return;
    }
    const struct difference *total = &comparison->total.parts[SUMMARY_INCLUSIVE];
    struct json_writer json;
    json_writer_init(&json, &printer->output.pending);
    json_begin_object(&json, NULL);
    put_side(&json, "a", &comparison->sides[SIDE_A], total->a);
    put_side(&json, "b", &comparison->sides[SIDE_B], total->b);
    json_put_number(&json, "change", total->change);
    json_put_number(&json, "percent", total->percent);
    json_put_number(&json, "low", total->low);
    json_put_number(&json, "high", total->high);
    json_put_bool(&json, "noise", comparison->total.is_noise);
    json_put_text(&json, "mark", comparison->total.mark);
    if (request->scaling != SCALING_NONE)
        json_put_number(&json, "efficiency", comparison->efficiency);
    if (!isnan(request->limit))
        json_put_bool(&json, "over", comparison_is_over(comparison));
    table_print_json(&table, printer, &json, "rows");
    section_end_json(&json);
}
