/* The functions and the loops of a page, and who calls them. */
#include "export/html/parts.h"

/* Where the function around a context is called: its caller, at the line of the call. */
static bool find_call(const struct run *run, uint32_t context, struct place *call) {
    const struct cct *tree = &run->dataset.tree;
    while (context != CCT_ROOT && !run_function(run, context))
        context = cct_parent(tree, context);
    const struct scope *line = NULL;
    while (context != CCT_ROOT) {
        context = cct_parent(tree, context);
        const struct scope *scope = cct_scope(tree, context);
        if (!line && scope->kind == SCOPE_LINE)
            line = scope;
        if (!run_function(run, context))
            continue;
        *call = run->functions.items[run_function(run, context)];
        call->file = line && line->line ? run_source_file(run, line) : "";
        call->line = line && *call->file ? line->line : 0;
        call->is_inlined = false;
        return true;
    }
    return false;
}

/* A view with a row for each call that leads to a row of the table. Only inclusive costs count in
 * it, and as in the table, those of recursion go to the outermost call. `callees` gets the position
 * in the table for each row. */
static struct view list_calls(const struct sheet *table, uint32_t *callees) {
    const struct run *run = table->columns->run;
    const struct visits *visits = &table->columns->costs.visits;
    struct view calls = {.contexts =
                             allocate(cct_size(&run->dataset.tree), sizeof *calls.contexts)};
    struct id_map sites = {0};
    struct id_map rows = {0};
    array_push(&calls.rows, place_named(""));
    for (size_t i = 0; i < visits->count; i++) {
        uint32_t context = visits->items[i].context;
        const struct view_context *entry = &table->view.contexts[context];
        uint32_t callee = table->folding.positions[entry->opens];
        struct place call;
        if (entry->opens == entry->already_open || !callee || !find_call(run, context, &call))
            continue;
        uint64_t site = id_map_number(&sites, (uint64_t)call.function << 32 | call.line, NULL);
        bool is_new;
        uint32_t row = id_map_number(&rows, site << 32 | callee, &is_new);
        if (is_new)
            array_push(&calls.rows, call);
        callees[row] = callee;
        calls.contexts[context].opens = row;
    }
    id_map_free(&sites);
    id_map_free(&rows);
    return calls;
}

static void put_callers(struct web_page *page, const struct sheet *table, size_t room) {
    struct json_writer *json = &page->json;
    uint32_t *callees = allocate(table->columns->costs.visits.count + 1, sizeof *callees);
    struct sheet callers;
    sheet_init(&callers, table->columns, list_calls(table, callees), room);
    json_begin_object(json, "callers");
    sheet_put(&callers, page);
    json_end_object(json);
    json_begin_array(json, "callees");
    for (uint32_t row = 0; row < callers.folding.count; row++) {
        if (folding_keeps(&callers.folding, row))
            json_put_count(json, NULL, callees[row]);
    }
    json_end_array(json);
    sheet_free(&callers);
    free(callees);
}

void html_put_table(struct web_page *page, const char *key, const struct sheet *table,
                    size_t room) {
    json_begin_object(&page->json, key);
    sheet_put(table, page);
    put_callers(page, table, room);
    json_end_object(&page->json);
}
