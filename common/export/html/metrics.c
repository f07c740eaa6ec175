/* Each metric of a page, with the overview that hpc-report gives of it. */
#include "export/html/page_printer.h"
#include "export/html/parts.h"
#include "report/report.h"

enum {
    SECTION_ROWS = 8,
    HOT_PATH_ROWS = 12,
    MOST_OVERVIEWS = 64, /* each takes a pass over the run; the page sums up the others itself */
};

static void put_shares(struct web_page *page, const char *key, const struct result *result) {
    json_begin_array(&page->json, key);
    for (size_t i = 0; i < result->rows.count; i++) {
        json_begin_object(&page->json, NULL);
        json_put_text(&page->json, "name", result->rows.items[i].place.name);
        page_put_cost(page, "cost", result->rows.items[i].exclusive.sum);
        json_end_object(&page->json);
    }
    json_end_array(&page->json);
}

static void put_tables(struct web_page *page, const struct columns *columns,
                       struct overview *overview) {
    size_t shown[SECTIONS];
    for (enum section section = 0; section < SECTIONS; section++)
        shown[section] = MIN(overview->sections[section].rows.count,
                             section == SECTION_HOT_PATH ? HOT_PATH_ROWS : SECTION_ROWS);
    json_begin_object(&page->json, "tables");
    for (size_t i = 0; i < TABLE_SECTIONS; i++) {
        enum section section = table_sections[i];
        struct page_printer printer;
        if (!shown[section])
            continue;
        page_printer_begin(&printer, page, section_keys[section], columns,
                           overview->costs[section]->metric);
        printer.is_own_code = overview->queries[section].view.is_own_code;
        report_overview_table(&printer.printer, overview, section, shown);
        page_printer_end(&printer);
    }
    json_end_object(&page->json);
}

static void put_percent(struct json_writer *json, const char *title, double percent) {
    json_begin_array(json, NULL);
    json_put_text(json, NULL, title);
    json_put_number(json, NULL, percent);
    json_end_array(json);
}

/* As on the first screen, with the factors that lose anything. */
static void put_efficiency(struct json_writer *json, const struct efficiency *efficiency) {
    json_put_number(json, "elapsed", efficiency->elapsed);
    json_begin_array(json, "efficiencies");
    if (efficiency->is_parallel && !isnan(efficiency->load_balance)) {
        if (isnan(efficiency->elapsed))
            put_percent(json, "Efficiency while on the CPU", efficiency->parallel_on_cpu);
        else
            put_percent(json, "Parallel efficiency", efficiency->parallel);
        for (size_t factor = 0; factor < FACTORS; factor++) {
            if (factor_loses(efficiency->factors[factor]))
                put_percent(json, factor_names[factor].title, efficiency->factors[factor]);
        }
    }
    json_end_array(json);
}

static void put_findings(struct json_writer *json, const struct findings *findings) {
    json_begin_array(json, "findings");
    for (const struct finding *finding = findings->items;
         finding < findings->items + findings->count; finding++) {
        char *command = finding_command(finding);
        json_begin_object(json, NULL);
        json_put_text(json, "text", finding->text);
        json_put_text(json, "command", command);
        json_put_text(json, "cause", finding->cause.function ? finding->cause.function : "");
        json_put_count(json, "line", finding->cause.line);
        json_put_bool(json, "isInTimeline", finding->evidence.kind == QUESTION_TIMELINE);
        json_end_object(json);
        free(command);
    }
    json_end_array(json);
}

static void put_overview(struct web_page *page, const struct columns *columns,
                         struct overview *overview) {
    struct json_writer *json = &page->json;
    json_begin_object(json, "overview");
    json_put_count(json, "threads", overview->totals.threads);
    json_put_count(json, "ranks", overview->totals.ranks);
    json_put_text(json, "rankNoun", rank_noun(columns->run->has_no_ranks));
    json_put_count(json, "runs", overview->totals.runs);
    put_efficiency(json, &overview->efficiency);
    put_findings(json, &overview->findings);
    struct buffer gpu = {0};
    struct string_list sentences = {0};
    gpu_summary_add_sentences(&overview->gpu, true, &sentences);
    for (size_t i = 0; i < sentences.count; i++)
        buffer_printf(&gpu, "%s%s.", i ? " " : "", sentences.items[i]);
    string_list_free(&sentences);
    json_put_text(json, "gpu", buffer_text(&gpu));
    array_free(&gpu);
    put_shares(page, "activities", &overview->sections[SECTION_ACTIVITIES]);
    put_shares(page, "mpiKinds", &overview->sections[SECTION_MPI_KINDS]);
    put_tables(page, columns, overview);
    json_end_object(json);
}

static bool add_overview(struct web_page *page, const struct columns *columns, uint32_t id,
                         struct findings *findings, struct error *error) {
    struct metric_costs costs;
    struct overview overview = {0};
    bool done =
        metric_costs_init_one(&costs, columns->run, id, error) &&
        overview_make(&overview, &costs, (struct overview_request){SECTION_ROWS, .jobs = 0}, error);
    if (done)
        put_overview(page, columns, &overview);
    for (size_t i = 0; i < overview.findings.count; i++)
        findings_add(findings, overview.findings.items[i]);
    overview_free(&overview);
    metric_costs_free(&costs);
    return done;
}

bool html_put_metrics(struct web_page *page, struct columns *columns, struct findings *findings,
                      struct error *error) {
    bool done = true;
    json_begin_array(&page->json, "metrics");
    for (size_t column = 0; done && column < columns_count(columns); column++) {
        uint32_t id = columns->shown.ids.items[column];
        const struct metric *metric = run_metric(columns->run, id);
        json_begin_object(&page->json, NULL);
        page_put_metric(page, metric, metric_seconds(metric));
        page_put_cost(page, "total", shown_metrics_total(&columns->shown, columns->run, id));
        done = column >= MOST_OVERVIEWS || add_overview(page, columns, id, findings, error);
        json_end_object(&page->json);
    }
    json_end_array(&page->json);
    return done;
}
