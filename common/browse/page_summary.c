/* hpc-report's first screen, from whose rows and findings the user can go on. It is always about
 * the whole run. */
#include "browse/browser.h"

#include "browse/print.h"
#include "report/report.h"

enum {
    LEAST_ROWS = 3,
    MOST_ROWS = 10,
    LINES_FOR_A_ROW = 7, /* of the screen, for each row of a table */
    LINES_FOR_A_WARNING = 10,
};

void summary_free(struct summary_state *summary) {
    overview_free(&summary->overview);
    metric_costs_free(&summary->costs);
    array_free(&summary->text);
    array_free(&summary->lines);
    *summary = (struct summary_state){0};
}

bool summary_make(struct browser *browser, struct error *error) {
    struct summary_state *summary = &browser->summary;
    size_t rows = MIN(MAX(browser->printer.height / LINES_FOR_A_ROW, LEAST_ROWS), MOST_ROWS);
    for (size_t section = 0; section < SECTIONS; section++) {
        if (browser->selection.view == &summary->overview.sections[section].view)
            browser->selection = (struct selection){0};
    }
    summary_free(summary);
    return metric_costs_init_one(&summary->costs, browser->run, browser->tallies.metric, error) &&
           overview_make(
               &summary->overview, &summary->costs,
               (struct overview_request){rows, .jobs = browser->asking.jobs, .keeps_views = true},
               error);
}

/* Takes over what has been printed, and gives the position of its first line. */
static size_t take_lines(struct browser *browser) {
    struct summary_state *summary = &browser->summary;
    struct buffer *printed = &browser->printer.output.pending;
    size_t first = summary->lines.count;
    array_extend(&summary->lines, first + printed_lines(&browser->printer));
    buffer_add(&summary->text, printed->items, printed->count);
    printed->count = 0;
    return first;
}

/* Many warnings must not push the figures off the screen. */
static void print_warnings(struct browser *browser, size_t height) {
    const struct string_list *warnings = browser->warnings;
    size_t shown = MIN(warnings->count, MAX(height / LINES_FOR_A_WARNING, 1));
    for (size_t i = 0; i < shown; i++) {
        buffer_printf(&browser->line, "Warning: %s", warnings->items[i]);
        printer_put_wrapped(&browser->printer, STYLE_BOLD, &browser->line);
    }
    if (shown < warnings->count) {
        buffer_printf(&browser->line, "And %zu more; all warnings are in sight after you quit.",
                      warnings->count - shown);
        printer_put_wrapped(&browser->printer, STYLE_BOLD, &browser->line);
    }
}

static void print_summary(struct browser *browser, size_t height) {
    struct summary_state *summary = &browser->summary;
    struct overview *overview = &summary->overview;
    summary->text.count = 0;
    summary->lines.count = 0;
    report_overview_heading(&browser->printer, overview, &summary->costs);
    print_warnings(browser, height);
    take_lines(browser);
    for (size_t i = 0; i < overview->findings.count; i++) {
        buffer_printf(&browser->line, "! %s", overview->findings.items[i].text);
        printer_put_wrapped(&browser->printer, STYLE_YELLOW, &browser->line);
        size_t first = take_lines(browser);
        summary->lines.items[first] = (struct summary_line){SECTIONS, i, .is_selectable = true};
    }
    size_t shown[SECTIONS];
    for (size_t section = 0; section < SECTIONS; section++)
        shown[section] = overview->sections[section].rows.count;
    for (size_t i = 0; i < TABLE_SECTIONS; i++) {
        if (shown[table_sections[i]])
            report_overview_table(&browser->printer, overview, table_sections[i], shown);
        take_lines(browser);
        struct summary_line *rows =
            summary->lines.items + summary->lines.count - shown[table_sections[i]];
        for (size_t row = 0; row < shown[table_sections[i]]; row++)
            rows[row] = (struct summary_line){table_sections[i], row, .is_selectable = true};
    }
}

/* Brings the cursor to the nearest line that can be selected, preferably in one direction. */
static bool settle(struct summary_state *summary, size_t step) {
    summary->cursor.position = MIN(summary->cursor.position, summary->lines.count - 1);
    for (size_t turn = 0; turn < 2; turn++, step = -step) {
        for (size_t i = summary->cursor.position; i < summary->lines.count; i += step) {
            if (summary->lines.items[i].is_selectable) {
                summary->cursor.position = i;
                return true;
            }
        }
    }
    return false;
}

static void draw(struct browser *browser, struct area area) {
    struct summary_state *summary = &browser->summary;
    struct error error;
    if (summary->costs.metric != browser->tallies.metric && !summary_make(browser, &error)) {
        browser_say(browser, "%s", error.message);
        summary_free(summary);
        summary->costs.metric = NO_METRIC;
        return;
    }
    browser->printer.width = area.width;
    print_summary(browser, area.height);
    if (!settle(summary, 1)) {
        buffer_add_text(&summary->text, "\nNothing has any cost.");
        terminal_paint(area, buffer_text(&summary->text), PAINT_PLAIN);
        return;
    }
    /* The heading cannot be selected, so it comes back into sight with the first row. */
    size_t first = 0;
    while (!summary->lines.items[first].is_selectable)
        first++;
    if (summary->cursor.position == first)
        summary->cursor.top = 0;
    browser_paint_list(area, buffer_text(&summary->text), summary->lines.count, &summary->cursor);
}

static void leave(struct browser *browser) {
    browser_remember(browser);
    tallies_zoom_to_whole(&browser->tallies);
}

static void follow_finding(struct browser *browser, const struct finding *finding) {
    browser->selection = (struct selection){0};
    if (finding->evidence.kind != QUESTION_TIMELINE) {
        browser_ask(browser, finding->evidence);
        return;
    }
    leave(browser);
    browser_go(browser, &timeline_page);
}

static void select_line(struct browser *browser, const struct summary_line *line) {
    const struct overview *overview = &browser->summary.overview;
    browser->selection = (struct selection){0};
    if (line->section == SECTIONS || line->section == SECTION_VARIABLES)
        return;
    const struct result *result = &overview->sections[line->section];
    browser->selection =
        (struct selection){&result->view, overview->queries[line->section].view.kind,
                           .row = result->rows.items[line->position].key};
}

static bool press(struct browser *browser, int key) {
    struct summary_state *summary = &browser->summary;
    bool is_entered = key == PRESSED_ENTER || key == PRESSED_RIGHT;
    if (!is_entered && key != 'H' && !cursor_move(&summary->cursor, key, summary->lines.count))
        return false;
    if (!settle(summary, key == PRESSED_UP || key == PRESSED_PAGE_UP ? (size_t)-1 : 1))
        return true;
    const struct summary_line *line = &summary->lines.items[summary->cursor.position];
    select_line(browser, line);
    if (is_entered && line->section == SECTIONS) {
        follow_finding(browser, &summary->overview.findings.items[line->position]);
    } else if (is_entered || key == 'H') {
        leave(browser);
        browser_go(browser, &tree_page);
        if (key == 'H')
            tree_page.press(browser, key);
    }
    return true;
}

const struct browser_page summary_page = {
    "Summary", "1-7 view  Enter go there  H hot path  / search  m metric", NULL, draw, press, NULL,
};
