/* The table of hpc-report --by rank, and a pane with what the selected rank does. */
#include "browse/browser.h"

#include "browse/list_view.h"
#include "report/sections.h"

void ranks_free(struct ranks_state *ranks) {
    result_free(&ranks->result);
    ranks->result = (struct result){0};
    array_free(&ranks->text);
    ranks->version = 0;
    ranks->text_width = 0;
}

static bool has_threads(const struct run *run) {
    return run->keeps_values && !run->has_sums;
}

bool ranks_are_known(struct browser *browser) {
    bool are_known = has_threads(browser->run);
    if (!are_known)
        buffer_add_text(&browser->line,
                        "The input holds only sums, and no cost by rank or thread.");
    return are_known;
}

static int compare_keys(const void *left, const void *right) {
    return COMPARE(((const struct result_row *)left)->key, ((const struct result_row *)right)->key);
}

/* A rank's inclusive cost needs only the top of the tree, which saves most of the time. */
static void ask(struct browser *browser) {
    struct ranks_state *ranks = &browser->ranks;
    struct metric_costs costs = tallies_costs_for_ranks(&browser->tallies);
    bool *is_top = allocate(cct_size(costs.tree), sizeof *is_top);
    for (uint32_t context = 0; context < cct_size(costs.tree); context++)
        is_top[context] = cct_parent(costs.tree, context) == CCT_ROOT;
    costs.visits = visits_list(costs.tree, is_top);
    ranks->query.sort = SORT_INCLUSIVE;
    ranks->query.whole = browser->tallies.total;
    struct error error;
    if (!query_run(&ranks->query, &costs, &ranks->result, &error))
        browser_say(browser, "%s", error.message);
    if (ranks->is_in_order)
        array_sort(&ranks->result.rows, compare_keys);
    visits_free(&costs.visits);
    free(is_top);
}

/* The same rank stays selected. */
bool ranks_update(struct browser *browser) {
    struct ranks_state *ranks = &browser->ranks;
    struct result *result = &ranks->result;
    if (ranks->version == browser->tallies.version || !has_threads(browser->run))
        return false;
    size_t position = ranks->cursor.position;
    uint32_t selected = position ? result->rows.items[position].key : UINT32_MAX;
    ranks_free(ranks);
    ranks->version = browser->tallies.version;
    ask(browser);
    ranks->cursor.position = 0;
    for (size_t i = 0; i < result->rows.count; i++) {
        if (result->rows.items[i].key == selected)
            ranks->cursor.position = i;
    }
    return true;
}

static void print_table(struct browser *browser, size_t width) {
    struct ranks_state *ranks = &browser->ranks;
    struct printer *printer = &browser->printer;
    struct buffer *printed = &printer->output.pending;
    struct metric_costs lead = browser->tallies.whole;
    lead.metrics.count = 1; /* so that the others get no columns */
    struct table table = query_text_table(&lead, &ranks->query, &ranks->result);
    printer->width = width;
    ranks->text_width = width;
    table_print_text(&table, printer);
    ranks->text.count = 0;
    buffer_add(&ranks->text, printed->items, printed->count);
    printed->count = 0;
}

static void zoom_to_selected(struct browser *browser) {
    const struct result *result = &browser->ranks.result;
    tallies_zoom_to_set(&browser->tallies, &result->sets,
                        result->rows.items[browser->ranks.cursor.position].key);
}

static void add_activities(struct buffer *line, struct tallies *tallies) {
    struct outline activities;
    outline_init(&activities, tallies, VIEW_ACTIVITY);
    outline_update(&activities);
    double total = tallies_value(tallies, VIEW_ACTIVITY, 0, SUMMARY_INCLUSIVE);
    for (size_t i = 0; i < activities.rows.count; i++) {
        uint32_t row = activities.rows.items[i];
        double cost = tallies_value(tallies, VIEW_ACTIVITY, row, SUMMARY_EXCLUSIVE);
        buffer_printf(line, "%s %s ", i ? "," : ":",
                      tallies_place(tallies, VIEW_ACTIVITY, row).name);
        buffer_add_percent(line, percent_of(cost, total));
    }
    outline_free(&activities);
}

/* A zoom to the rank, which is taken back at once, gives its figures. */
static void draw_pane(struct browser *browser, struct area area) {
    struct tallies *tallies = &browser->tallies;
    const struct ranks_state *ranks = &browser->ranks;
    uint64_t version = tallies->version;
    zoom_to_selected(browser);
    buffer_add_text(&browser->line, ranks->result.rows.items[ranks->cursor.position].place.name);
    if (metric_has_shares(run_metric(browser->run, tallies->metric)))
        add_activities(&browser->line, tallies);
    browser_paint_line(browser, &area, STYLE_BOLD);
    struct outline functions;
    outline_init(&functions, tallies, VIEW_FUNCTION);
    list_view_draw(&functions, &browser->printer, area, false);
    outline_free(&functions);
    tallies_zoom_back(tallies, tallies->zooms.count - 1);
    tallies->version = version;
}

static void draw(struct browser *browser, struct area area) {
    struct ranks_state *ranks = &browser->ranks;
    if (!ranks_are_known(browser)) {
        browser_paint_wrapped(browser, area, STYLE_PLAIN);
        return;
    }
    ranks_update(browser);
    if (ranks->result.rows.count == 0) {
        terminal_paint(area, "No rank has measured this metric.", PAINT_PLAIN);
        return;
    }
    struct area pane = browser_split(browser, &area);
    if (ranks->text_width != area.width)
        print_table(browser, area.width);
    const char *titles = buffer_text(&ranks->text);
    terminal_paint(area_take_top(&area, 1), titles, PAINT_PLAIN);
    browser_paint_list(area, strchr(titles, '\n') + 1, ranks->result.rows.count, &ranks->cursor);
    if (pane.height && browser_reaches_pane())
        draw_pane(browser, pane);
}

static bool press(struct browser *browser, int key) {
    struct ranks_state *ranks = &browser->ranks;
    if (!ranks->version)
        return false;
    ranks_update(browser);
    if (key == 'b' || key == '5') {
        ranks->query.view.kind = ranks->query.view.kind == VIEW_RANK ? VIEW_THREAD : VIEW_RANK;
        ranks->cursor.position = 0;
        ranks->version = 0;
    } else if (key == 's') {
        ranks->is_in_order = !ranks->is_in_order;
        ranks->version = 0;
    } else if ((key == 'z' || key == PRESSED_ENTER) && ranks->result.rows.count) {
        browser_remember(browser);
        zoom_to_selected(browser);
        browser_go(browser, &tree_page);
        return true;
    } else {
        return cursor_move(&ranks->cursor, key, ranks->result.rows.count);
    }
    ranks_update(browser);
    return true;
}

const struct browser_page ranks_page = {
    "Ranks", "Enter zoom to it  u back  b ranks or threads  s sort  p pane  m metric",
    NULL,    draw,
    press,   NULL,
};
