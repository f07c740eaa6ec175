/* The source of the selected row, on the whole screen. */
#include "browse/browser.h"

#include "browse/search.h"

enum {
    SIDE_STEP = 8 /* columns */
};

static void draw(struct browser *browser, struct area area) {
    source_view_draw(&browser->source, &browser->tallies, &browser->printer, area, true);
}

static uint32_t selected_row(const struct source_view *source) {
    return source->lines.items[source->cursor.position].row;
}

/* The costliest path through the line, in the call tree. */
static void show_in_tree(struct browser *browser) {
    if (!selected_row(&browser->source)) {
        browser_say(browser, "This line has no cost");
        return;
    }
    browser_remember(browser);
    browser->selection = (struct selection){tallies_view(&browser->tallies, VIEW_LINE), VIEW_LINE,
                                            .row = selected_row(&browser->source)};
    browser_go(browser, &tree_page);
}

static bool press(struct browser *browser, int key) {
    struct source_view *source = &browser->source;
    if (key == ']' || key == '[') {
        if (!source_view_find_cost(source, &browser->tallies, key == ']' ? 1 : -1))
            browser_say(browser, "No line %s has cost", key == ']' ? "below" : "above");
    } else if (key == 'H') {
        struct place file = source_view_selected_line(source);
        source_view_show(source, &browser->tallies, VIEW_FILE, &file);
    } else if (key == PRESSED_RIGHT) {
        source->shift += SIDE_STEP;
    } else if (key == PRESSED_LEFT && source->shift) {
        source->shift -= SIDE_STEP;
    } else if (key == PRESSED_ENTER) {
        show_in_tree(browser);
    } else {
        return cursor_move(&source->cursor, key, source->lines.count);
    }
    return true;
}

const struct browser_page source_page = {
    "Source", "u back  ] next cost  [ previous  H hottest  Enter in the tree  / search  m metric",
    NULL,     draw,
    press,    search_source,
};
