/* The pages that show an outline: the call tree, the callers and the flat lists. */
#include "browse/browser.h"

#include "browse/list_view.h"
#include "browse/rank_pane.h"
#include "browse/search.h"

enum {
    FIRST_CALLER_LEVELS = 8
};

static struct place selected_place(const struct outline *outline) {
    return tallies_place(outline->tallies, outline->kind, outline_selected(outline));
}

static bool show_source(struct browser *browser, const struct outline *outline) {
    struct place place = selected_place(outline);
    return source_view_show(&browser->source, &browser->tallies, outline->kind, &place);
}

static bool show_calling_line(struct browser *browser, const struct outline *outline) {
    if (outline->kind != VIEW_PATHS)
        return false;
    struct place line = selection_calling_line(outline);
    return line.line && source_view_show(&browser->source, &browser->tallies, VIEW_LINE, &line);
}

/* The room serves for the whole name, which the list may have had to shorten. */
static void draw_no_source(struct browser *browser, struct place place, struct area area) {
    buffer_add_text(&browser->line, "No source lines are known");
    if (*place.module)
        buffer_printf(&browser->line, " in %s", place.module);
    browser_paint_line(browser, &area, STYLE_FAINT);
    buffer_add_text(&browser->line, place.name);
    browser_paint_wrapped(browser, area, STYLE_PLAIN);
}

static void draw_source_pane(struct browser *browser, const struct outline *outline,
                             struct area area) {
    if (!show_source(browser, outline)) {
        if (!show_calling_line(browser, outline)) {
            draw_no_source(browser, selected_place(outline), area);
            return;
        }
        buffer_add_text(&browser->line, "This has no source lines, and is mostly reached from:");
        browser_paint_line(browser, &area, STYLE_FAINT);
    }
    source_view_draw(&browser->source, &browser->tallies, &browser->printer, area, false);
}

static void draw(struct browser *browser, struct area area) {
    struct outline *outline = browser_outline(browser);
    struct area pane = browser_split(browser, &area);
    list_view_draw(outline, &browser->printer, area, true);
    if (!pane.height || !outline_selected(outline) || !browser_reaches_pane())
        return;
    if (browser->pane == PANE_RANKS)
        rank_pane_draw(browser, outline, pane);
    else
        draw_source_pane(browser, outline, pane);
}

static void open_source(struct browser *browser, const struct outline *outline) {
    if (!show_source(browser, outline) && !show_calling_line(browser, outline)) {
        browser_say(browser, "No source lines are known for this");
        return;
    }
    browser_remember(browser);
    browser_go(browser, &source_page);
}

/* Right and left: into a row, and out of it. */
static void step_in(struct outline *outline) {
    uint32_t row = outline_selected(outline);
    if (!outline->is_open.items[row])
        outline_set_open(outline, true);
    else if (outline_can_open(outline, row))
        outline->cursor.position++;
}

static void step_out(struct outline *outline) {
    uint32_t row = outline_selected(outline);
    if (outline->is_open.items[row] && outline_can_open(outline, row))
        outline_set_open(outline, false);
    else
        outline_select(outline, selected_place(outline).parent);
}

static void go_deeper(struct browser *browser, struct outline *outline) {
    enum view_kind kind = outline->kind;
    uint32_t row = outline_selected(outline);
    if (outline_can_open(outline, row)) {
        outline_set_open(outline, !outline->is_open.items[row]);
    } else if (kind == VIEW_MODULE || kind == VIEW_GROUP || kind == VIEW_ACTIVITY) {
        browser_zoom(browser, outline);
        browser->selection = (struct selection){0};
        browser->flat_kind = VIEW_FUNCTION;
        outline_update(browser_outline(browser));
        browser_outline(browser)->cursor.position = 0;
    } else {
        open_source(browser, outline);
    }
}

/* Groups and variables are offered only by the few runs that have any. */
static void next_flat_kind(struct browser *browser, size_t step) {
    static const enum view_kind kinds[] = {VIEW_FUNCTION, VIEW_LOOP,     VIEW_LINE,
                                           VIEW_FILE,     VIEW_MODULE,   VIEW_GROUP,
                                           VIEW_VARIABLE, VIEW_ACTIVITY, VIEW_CALL};
    bool has_groups = false;
    bool has_variables = false;
    for (uint32_t id = 0; id < browser->run->dataset.scopes.list.count; id++) {
        const struct scope *scope = scopes_get(&browser->run->dataset.scopes, id);
        has_groups |= scope_group(scope) != 0;
        has_variables |= scope->kind == SCOPE_VARIABLE;
    }
    size_t position = 0;
    while (kinds[position] != browser->flat_kind)
        position++;
    do {
        position = (position + LENGTH(kinds) + step) % LENGTH(kinds);
    } while ((kinds[position] == VIEW_GROUP && !has_groups) ||
             (kinds[position] == VIEW_VARIABLE && !has_variables));
    browser->flat_kind = kinds[position];
    browser_go(browser, &flat_page);
}

/* From a flat list, the hot path starts at the row's costliest place in the call tree. */
static void follow_hot_path(struct browser *browser) {
    if (browser->page == &flat_page) {
        browser_remember(browser);
        browser_go(browser, &tree_page);
    }
    outline_follow_hot_path(browser_outline(browser));
}

static bool press_on_row(struct browser *browser, struct outline *outline, int key) {
    bool is_tree = view_is_tree(outline->kind);
    struct selection before = browser->selection;
    browser->selection = selection_of(outline);
    if (key == PRESSED_RIGHT && is_tree) {
        step_in(outline);
    } else if (key == PRESSED_LEFT && is_tree) {
        step_out(outline);
    } else if (key == PRESSED_ENTER || key == PRESSED_RIGHT) {
        go_deeper(browser, outline);
    } else if (key == '\t') {
        open_source(browser, outline);
    } else if (key == 'H') {
        follow_hot_path(browser);
    } else if (key == 'z') {
        browser_zoom(browser, outline);
    } else if (!cursor_move(&outline->cursor, key, outline->rows.count)) {
        browser->selection = before;
        return false;
    }
    if (browser->selection.view && browser_outline(browser))
        browser->selection = selection_of(browser_outline(browser));
    return true;
}

static bool press(struct browser *browser, int key) {
    struct outline *outline = browser_outline(browser);
    outline_update(outline);
    if ((key == 'b' || key == 'B' || key == '4') && browser->page == &flat_page)
        next_flat_kind(browser, key == 'B' ? (size_t)-1 : 1);
    else if (key == 's')
        outline_sort_next(outline);
    else
        return outline_selected(outline) && press_on_row(browser, outline, key);
    return true;
}

static void enter(struct browser *browser) {
    struct outline *outline = browser_outline(browser);
    selection_find(browser->selection, outline);
    if (outline->cursor.position == 0)
        outline_set_open(outline, true);
}

/* The callers are those of the selected function, or else of the costliest. */
static void enter_callers(struct browser *browser) {
    struct outline *functions = &browser->outlines[VIEW_FUNCTION];
    struct outline *callers = &browser->outlines[VIEW_CALLERS];
    selection_find(browser->selection, functions);
    uint32_t function = selected_place(functions).function;
    browser->selection = selection_of(functions);
    if (function == browser->tallies.callers.function && function)
        return;
    /* No function has the greatest id, and 0 would stand for all. */
    outline_show_callers(callers, function ? function : UINT32_MAX, FIRST_CALLER_LEVELS);
    outline_set_open(callers, true);
}

const struct browser_page tree_page = {
    "Tree",
    "Enter open  H hot path  Tab source  z zoom  u back  / search  p pane  m metric  s sort",
    enter,
    draw,
    press,
    search_outline,
};

const struct browser_page callers_page = {
    "Callers",
    "Enter open  H hot path  Tab source  z zoom  u back  / search  p pane  m metric  s sort",
    enter_callers,
    draw,
    press,
    search_outline,
};

const struct browser_page flat_page = {
    "Flat",
    "b by loop, file..  Enter open  s sort  z zoom  u back  / search  p pane  m metric  H hot path",
    enter,
    draw,
    press,
    search_outline,
};
