/* The page of a run. Each part takes a share of the room that those before it have left. */
#include "export/export.h"
#include "export/html/parts.h"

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

static bool put_stacks(struct web_page *page, struct columns *columns, struct error *error) {
    struct view paths;
    struct sheet stacks;
    view_build(&paths, columns->run, &columns->costs.visits,
               &(struct view_request){.kind = VIEW_PATHS});
    sheet_init(&stacks, columns, &paths, page_room(page) / 3 * 2);
    json_begin_object(&page->json, "stacks");
    sheet_put(&stacks, page);
    bool done = sheet_put_peaks(&stacks, page, error);
    json_end_object(&page->json);
    done = done && html_put_bins(page, &stacks, error);
    sheet_free(&stacks);
    view_free(&paths);
    return done;
}

static bool put_parts(struct web_page *page, struct columns *columns, bool has_source,
                      struct error *error) {
    put_run(page, columns->run);
    if (!html_put_metrics(page, columns, error))
        return false;
    html_put_timeline(page, columns->run);
    if (has_source)
        html_put_sources(page, columns);
    return html_put_tables(page, columns, error) && put_stacks(page, columns, error);
}

static bool write_page(const struct run *run, const char *metric, bool has_source,
                       struct output *output, struct error *error) {
    struct web_page page;
    struct columns columns;
    page_init(&page);
    bool done =
        columns_init(&columns, run, metric, error) && put_parts(&page, &columns, has_source, error);
    if (done)
        page_write(&page, output);
    columns_free(&columns);
    page_free(&page);
    return done;
}

bool export_html(const struct run *run, const char *metric, struct output *output,
                 struct error *error) {
    return write_page(run, metric, false, output, error);
}

bool export_html_with_source(const struct run *run, const char *metric, struct output *output,
                             struct error *error) {
    return write_page(run, metric, true, output, error);
}
