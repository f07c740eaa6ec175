/* The page of a run. Each part takes a share of the room that those before it have left. */
#include "analysis/own_rows.h"
#include "export/html/parts.h"

enum {
    ANSWER_BYTES = 200000, /* for all of them */
};

static void put_run(struct web_page *page, const struct run *run) {
    struct json_writer *json = &page->json;
    struct buffer preparation = {0};
    run_add_preparation(run, &preparation);
    json_put_text(json, "title", run->dataset.title ? run->dataset.title : "");
    json_put_text(json, "preparation", buffer_text(&preparation));
    array_free(&preparation);
    json_begin_array(json, "activities");
    for (unsigned activity = 0; activity < activity_count(&run->activities.rules); activity++)
        json_put_text(json, NULL, activity_name(&run->activities.rules, activity));
    json_end_array(json);
}

/* The text around a line takes about six times the room of its figures. */
static void put_lines(struct web_page *page, struct columns *columns, bool has_source) {
    struct sheet lines;
    sheet_init(&lines, columns, (struct view_request){.kind = VIEW_LINE}, page_room(page) / 24);
    html_put_table(page, "lines", &lines, VIEW_LINE, 0);
    if (has_source)
        html_put_sources(page, &lines);
    sheet_free(&lines);
}

static void put_own_code(struct web_page *page, struct columns *columns, const char *key,
                         enum view_kind kind) {
    struct sheet own;
    sheet_init(&own, columns, (struct view_request){kind, .is_own_code = true},
               page_room(page) / 24);
    html_put_table(page, key, &own, kind, 0);
    sheet_free(&own);
}

static bool put_sheets(struct web_page *page, struct columns *columns,
                       struct page_timeline *timeline, struct error *error) {
    struct sheet sheets[SHEETS];
    size_t function_room = page_room(page) / 6;
    size_t loop_room = page_room(page) / 16;
    sheet_init(&sheets[SHEET_FUNCTIONS], columns, (struct view_request){.kind = VIEW_FUNCTION},
               function_room);
    html_put_table(page, "functions", &sheets[SHEET_FUNCTIONS], VIEW_FUNCTION, function_room);
    sheet_init(&sheets[SHEET_LOOPS], columns, (struct view_request){.kind = VIEW_LOOP}, loop_room);
    html_put_table(page, "loops", &sheets[SHEET_LOOPS], VIEW_LOOP, loop_room);
    sheet_init(&sheets[SHEET_STACKS], columns, (struct view_request){.kind = VIEW_PATHS},
               page_room(page) / 3 * 2);
    json_begin_object(&page->json, "stacks");
    sheet_put(&sheets[SHEET_STACKS], page);
    json_end_object(&page->json);
    html_put_timeline(page, timeline, &sheets[SHEET_STACKS]);
    bool done = columns->sets.list.count == 0 || html_put_ranks(page, sheets, error);
    for (size_t sheet = 0; sheet < SHEETS; sheet++)
        sheet_free(&sheets[sheet]);
    return done;
}

static bool put_parts(struct web_page *page, struct columns *columns,
                      const struct page_request *request, struct error *error) {
    struct findings findings = {0};
    struct page_timeline timeline;
    page->reserved = ANSWER_BYTES;
    put_run(page, columns->run);
    html_start_timeline(page, &timeline, columns->run, request->asking.jobs);
    html_put_messages(page, columns->run);
    bool done = html_put_metrics(page, columns, &findings, error) && columns_add_up(columns, error);
    if (done)
        put_lines(page, columns, request->has_source);
    if (done && !columns->run->is_own_code && own_code_calls_libraries(&columns->costs)) {
        put_own_code(page, columns, "ownFunctions", VIEW_FUNCTION);
        put_own_code(page, columns, "ownLines", VIEW_LINE);
    }
    done = done && put_sheets(page, columns, &timeline, error);
    if (done)
        html_put_answers(page, columns, &findings, request);
    html_free_timeline(&timeline);
    findings_free(&findings);
    return done;
}

bool export_html(const struct page_request *request, struct output *output, struct error *error) {
    struct web_page page;
    struct columns columns;
    page_init(&page);
    bool done = columns_init(&columns, request->asking.run, request->metric, error) &&
                put_parts(&page, &columns, request, error) && page_write(&page, output, error);
    columns_free(&columns);
    page_free(&page);
    return done;
}
