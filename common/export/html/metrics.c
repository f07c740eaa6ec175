/* Each metric of a page, with the overview that hpc-report gives of it. */
#include "analysis/diagnosis/overview.h"
#include "analysis/hot_path.h"
#include "export/html/parts.h"

enum {
    SECTION_ROWS = 8,
    HOT_PATH_ROWS = 12,
    MOST_OVERVIEWS = 64, /* each takes a pass over the run; the page sums up the others itself */
};

static void put_row(struct web_page *page, const struct result_row *row) {
    struct json_writer *json = &page->json;
    json_begin_object(json, NULL);
    page_put_place(page, "place", &row->place);
    page_put_cost(page, "inclusive", row->inclusive.sum);
    page_put_cost(page, "self", row->exclusive.sum);
    json_put_count(json, "depth", row->place.depth);
    if (row->place.caller && *row->place.caller)
        page_put_place(page, "caller",
                       &(struct place){row->place.caller, .file = "", .module = ""});
    if (row->metric)
        json_put_text(json, "counter", row->metric);
    json_end_object(json);
}

static void put_section(struct web_page *page, const struct columns *columns,
                        const struct overview *overview, enum section section) {
    const struct result *result = &overview->sections[section];
    const struct metric_costs *costs = overview->costs[section];
    struct json_writer *json = &page->json;
    if (!result->rows.count)
        return;
    json_begin_object(json, section_keys[section]);
    if (costs->metric != NO_METRIC && columns->of_metric[costs->metric])
        json_put_count(json, "column", columns->of_metric[costs->metric] - 1);
    struct table table = overview_table(overview, section);
    json_put_text(json, "title", table.label_title);
    json_put_text(json, "heading", table.columns.items[0].title);
    json_put_bool(json, "isInclusive",
                  query_sorted_part(&overview->queries[section]) == SUMMARY_INCLUSIVE);
    table_free(&table);
    json_begin_array(json, "rows");
    for (size_t i = 0; i < result->rows.count; i++)
        put_row(page, &result->rows.items[i]);
    json_end_array(json);
    json_end_object(json);
}

static void put_efficiency(struct json_writer *json, const struct efficiency *efficiency) {
    json_put_number(json, "elapsed", efficiency->elapsed);
    if (!efficiency->is_parallel)
        return;
    json_put_number(json, "parallelEfficiency", efficiency->parallel);
    json_put_number(json, "loadBalance", efficiency->load_balance);
    json_put_number(json, "communication", efficiency->communication);
}

static void put_findings(struct json_writer *json, const struct overview *overview) {
    json_begin_array(json, "findings");
    for (size_t i = 0; i < overview->findings.count; i++) {
        json_begin_object(json, NULL);
        json_put_text(json, "text", overview->findings.items[i].text);
        char *command = finding_command(&overview->findings.items[i]);
        json_put_text(json, "command", command);
        free(command);
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_overview(struct web_page *page, const struct columns *columns,
                         struct overview *overview) {
    struct json_writer *json = &page->json;
    json_begin_object(json, "overview");
    json_put_count(json, "threads", overview->totals.threads);
    json_put_count(json, "ranks", overview->totals.ranks);
    json_put_count(json, "runs", overview->totals.runs);
    put_efficiency(json, &overview->efficiency);
    put_findings(json, overview);
    struct buffer gpu = {0};
    struct string_list sentences = {0};
    gpu_summary_add_sentences(&overview->gpu, true, &sentences);
    for (size_t i = 0; i < sentences.count; i++)
        buffer_printf(&gpu, "%s%s.", i ? " " : "", sentences.items[i]);
    string_list_free(&sentences);
    json_put_text(json, "gpu", buffer_text(&gpu));
    array_free(&gpu);
    hot_path_thin(&overview->sections[SECTION_HOT_PATH], HOT_PATH_ROWS);
    json_begin_array(json, "tables");
    for (size_t i = 0; i < TABLE_SECTIONS; i++)
        json_put_text(json, NULL, section_keys[table_sections[i]]);
    json_end_array(json);
    json_begin_object(json, "sections");
    for (enum section section = 0; section < SECTIONS; section++)
        put_section(page, columns, overview, section);
    json_end_object(json);
    json_end_object(json);
}

static bool add_overview(struct web_page *page, const struct columns *columns, uint32_t id,
                         struct error *error) {
    struct metric_costs costs;
    struct overview overview = {0};
    bool done =
        metric_costs_init_one(&costs, columns->run, id, error) &&
        overview_make(&overview, &costs, (struct overview_request){SECTION_ROWS, .jobs = 1}, error);
    if (done)
        put_overview(page, columns, &overview);
    overview_free(&overview);
    metric_costs_free(&costs);
    return done;
}

bool html_put_metrics(struct web_page *page, struct columns *columns, struct error *error) {
    bool done = true;
    json_begin_array(&page->json, "metrics");
    for (size_t column = 0; done && column < columns_count(columns); column++) {
        uint32_t id = columns->shown.ids.items[column];
        const struct metric *metric = run_metric(columns->run, id);
        json_begin_object(&page->json, NULL);
        page_put_metric(page, metric, metric_seconds(metric));
        page_put_cost(page, "total",
                      metric_is_derived(metric) ? metric_costs_total_of(&columns->costs, id)
                                                : columns->run->totals.items[id]);
        done = column >= MOST_OVERVIEWS || add_overview(page, columns, id, error);
        json_end_object(&page->json);
    }
    json_end_array(&page->json);
    return done;
}
