/* The functions, loops and lines of a page: who calls them, and where a loop's cost lies. */
#include "export/html/parts.h"

/* By the position of a loop: the share of all columns' totals that each line has within it. */
struct loop_lines {
    struct id_map numbers; /* from position and line */
    ARRAY(double) shares;
    double *greatest;
    uint32_t *hottest;
};

static void add_to_loops(struct loop_lines *lines, const struct sheet *loops,
                         const struct context_cost *cell) {
    const struct run *run = loops->columns->run;
    const struct cct *tree = &run->dataset.tree;
    const struct scope *line = cct_scope(tree, cell->context);
    for (uint32_t above = cell->context; above != CCT_ROOT && !run_function(run, above);
         above = cct_parent(tree, above)) {
        const struct scope *scope = cct_scope(tree, above);
        uint32_t position = sheet_position(loops, loops->view.contexts[above].owner);
        if (scope->kind != SCOPE_LOOP || scope->file != line->file || !position)
            continue;
        uint32_t number = id_map_number(&lines->numbers, id_map_key(position, line->line), NULL);
        array_extend(&lines->shares, (size_t)number + 1);
        double share = lines->shares.items[number] +=
            fabs(cell->inclusive / run->totals.items[cell->metric]);
        if (share > lines->greatest[position]) {
            lines->greatest[position] = share;
            lines->hottest[position] = line->line;
        }
    }
}

static void put_hottest_lines(struct web_page *page, const struct sheet *loops) {
    const struct metric_costs *costs = &loops->columns->costs;
    size_t count = loops->folding.kept;
    struct loop_lines lines = {.greatest = allocate(count, sizeof(double)),
                               .hottest = allocate(count, sizeof(uint32_t))};
    for (size_t i = 0; i < costs->sums.count; i++) {
        if (cct_scope(costs->tree, costs->sums.items[i].context)->kind == SCOPE_LINE)
            add_to_loops(&lines, loops, &costs->sums.items[i]);
    }
    json_begin_array(&page->json, "hottestLines");
    for (uint32_t row = 0; row < count; row++)
        json_put_count(&page->json, NULL, lines.hottest[row]);
    json_end_array(&page->json);
    id_map_free(&lines.numbers);
    array_free(&lines.shares);
    free(lines.greatest);
    free(lines.hottest);
}

static void put_callers(struct web_page *page, const struct sheet *table, enum view_kind kind,
                        size_t room) {
    bool *is_listed = allocate(run_function_count(table->columns->run), sizeof *is_listed);
    for (size_t row = 1; row < table->view.rows.count; row++)
        is_listed[table->view.rows.items[row].function] = true;
    struct view_request request = {VIEW_CALLERS, .functions = is_listed, .levels = 1,
                                   .has_loops = kind == VIEW_LOOP};
    struct sheet callers;
    sheet_init(&callers, table->columns, request, room);
    json_begin_object(&page->json, "callers");
    sheet_put(&callers, page);
    json_end_object(&page->json);
    sheet_free(&callers);
    free(is_listed);
}

void html_put_table(struct web_page *page, const char *key, const struct sheet *table,
                    enum view_kind kind, size_t room) {
    struct json_writer *json = &page->json;
    json_begin_object(json, key);
    sheet_put(table, page);
    if (kind == VIEW_LOOP)
        put_hottest_lines(page, table);
    if (room)
        put_callers(page, table, kind, room);
    json_end_object(json);
}
