#include "browse/browser.h"

#include "browse/figures.h"
#include "report/label.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    SIDE_BY_SIDE = 170, /* columns from which the pane stands beside the list */
    LEAST_HEIGHT_FOR_PANE = 12,
    LONGEST_ZOOM_NAME = 32,
};

void browser_paint_line(struct browser *browser, struct area *area, enum style style) {
    browser->printer.width = area->width;
    printer_put_line(&browser->printer, style, &browser->line);
    terminal_paint_printed(area_take_top(area, 1), &browser->printer, PAINT_PLAIN);
}

void browser_paint_wrapped(struct browser *browser, struct area area, enum style style) {
    browser->printer.width = area.width;
    printer_put_wrapped(&browser->printer, style, &browser->line);
    terminal_paint_printed(area, &browser->printer, PAINT_PLAIN);
}

void browser_paint_list(struct area area, const char *text, size_t count,
                        struct list_cursor *cursor) {
    size_t shown = cursor_scroll(cursor, count, area.height);
    for (size_t i = 0; shown && i < cursor->top + shown; i++, text = strchr(text, '\n') + 1) {
        if (i >= cursor->top)
            terminal_paint(area_take_top(&area, 1), text,
                           i == cursor->position ? PAINT_REVERSED : PAINT_PLAIN);
    }
}

struct area browser_split(struct browser *browser, struct area *area) {
    struct printer *printer = &browser->printer;
    struct area pane = *area;
    if (browser->pane == PANE_NONE || area->height < LEAST_HEIGHT_FOR_PANE)
        return (struct area){0};
    if (area->width < SIDE_BY_SIDE) {
        *area = area_take_top(&pane, area->height * 11 / 20);
        for (size_t i = 0; i < pane.width; i++)
            buffer_add_text(&browser->line, printer->has_unicode ? "\u2500" : "-");
        browser_paint_line(browser, &pane, STYLE_FAINT);
        return pane;
    }
    const size_t rule = strlen(" | ");
    area->width = area->width / 2;
    for (size_t i = 0; i < pane.height; i++) {
        printer_put(printer, STYLE_FAINT, printer->has_unicode ? " \u2502" : " |");
        printer_end_line(printer);
    }
    terminal_paint_printed((struct area){pane.top, area->width, pane.height, rule}, printer,
                           PAINT_PLAIN);
    pane.left += area->width + rule;
    pane.width -= area->width + rule;
    return pane;
}

bool browser_reaches_pane(void) {
    return !terminal_has_key();
}

void browser_say(struct browser *browser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(browser->message, sizeof browser->message, format, arguments);
    va_end(arguments);
}

void browser_go(struct browser *browser, const struct browser_page *page) {
    browser->page = page;
    if (page->enter)
        page->enter(browser);
}

struct outline *browser_outline(struct browser *browser) {
    if (browser->page == &flat_page)
        return &browser->outlines[browser->flat_kind];
    if (browser->page == &callers_page)
        return &browser->outlines[VIEW_CALLERS];
    return browser->page == &tree_page ? &browser->outlines[VIEW_PATHS] : NULL;
}

void browser_remember(struct browser *browser) {
    const struct outline *outline = browser_outline(browser);
    struct history_step step = {
        .page = browser->page,
        .flat_kind = browser->flat_kind,
        .zoom_count = browser->tallies.zooms.count,
        .callers = browser->tallies.callers,
        .row = outline ? outline_selected(outline) : 0,
        .from = browser->timeline.request.from,
        .to = browser->timeline.request.to,
    };
    if (browser->page == &source_page)
        step.line = source_view_selected_line(&browser->source);
    array_push(&browser->history, step);
}

void browser_go_back(struct browser *browser) {
    if (browser->history.count == 0) {
        browser_say(browser, "There is no zoom or jump to go back from");
        return;
    }
    struct history_step step = browser->history.items[--browser->history.count];
    struct timeline_state *timeline = &browser->timeline;
    tallies_zoom_back(&browser->tallies, step.zoom_count);
    browser->page = step.page;
    browser->flat_kind = step.flat_kind;
    if (step.from != timeline->request.from || step.to != timeline->request.to) {
        timeline->request.from = step.from;
        timeline->request.to = step.to;
        timeline->version = 0;
    }
    if (step.page == &source_page)
        source_view_show(&browser->source, &browser->tallies, VIEW_LINE, &step.line);
    struct outline *outline = browser_outline(browser);
    if (!outline)
        return;
    const struct view_request *callers = &browser->tallies.callers;
    if (step.page == &callers_page &&
        (step.callers.function != callers->function || step.callers.levels != callers->levels))
        outline_show_callers(outline, step.callers.function, step.callers.levels);
    outline_select(outline, step.row);
    browser->selection = selection_of(outline);
}

void browser_zoom(struct browser *browser, struct outline *outline) {
    uint32_t row = outline_selected(outline);
    enum label label = view_labels(outline->kind).label;
    struct label_text text = {0};
    struct place place = tallies_place(&browser->tallies, outline->kind, row);
    label_make(&text, &browser->printer, label, &place);
    text.detail.count = 0;
    label_fit(&text, &browser->printer, label, LONGEST_ZOOM_NAME);
    browser_remember(browser);
    tallies_zoom_to_row(&browser->tallies, buffer_text(&text.name), outline->kind, row);
    outline_update(outline);
    outline_set_open(outline, true);
    label_free(&text);
}
