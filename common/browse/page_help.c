/* All keys. hpc-browse(1) has the same list. */
#include "browse/browser.h"

static const struct {
    const char *keys, *meaning;
} lines[] = {
    {"1 to 7", "summary, call tree, callers, flat lists, ranks, timeline, more"},
    {"arrows, hjkl", "move; right opens a row, and left closes it"},
    {"PgUp PgDn g G", "move by a page, or to the first or last row"},
    {"Enter", "open the row: its callees, its source, or what lies in it"},
    {"H", "follow the hot path from the selected row"},
    {"Tab", "show the source; there, ] and [ go to lines with cost"},
    {"i", "show the function's instructions"},
    {"o", "charge libraries to own code, or show them again"},
    {"z", "zoom in: all views keep to the selected row or rank"},
    {"u, Backspace", "go back to before the last zoom or jump"},
    {"/ n N", "search for a regular expression; next and previous match"},
    {"m M c", "next and previous metric; choose one from a list"},
    {"s", "sort by exclusive cost, by inclusive cost or by name"},
    {"b B", "next and previous flat list; elsewhere, by rank or by thread"},
    {"p", "pane: source, cost by rank, or none"},
    {"+ - w", "timeline: halve or double its time; keep the profile to it"},
    {"> <", "timeline: functions a level deeper or higher, or activities"},
    {"a", "timeline: give every rank its own lane, or fit them all"},
    {"q", "quit"},
    {"", ""},
    {"Incl.", "cost with all that is called; Excl. is a row's own cost"},
    {"%", "of the whole run, also in a zoom"},
};

static void draw(struct browser *browser, struct area area) {
    const size_t keys_width = 15;
    struct printer *printer = &browser->printer;
    size_t last_top = MAX(LENGTH(lines), area.height) - area.height;
    browser->help_cursor.height = area.height;
    browser->help_cursor.position = MIN(browser->help_cursor.position, last_top);
    for (size_t i = browser->help_cursor.position; i < LENGTH(lines); i++) {
        printer_put(printer, STYLE_BOLD, lines[i].keys);
        printer_put_blanks(printer, keys_width - strlen(lines[i].keys));
        printer_put(printer, STYLE_PLAIN, lines[i].meaning);
        printer_end_line(printer);
    }
    terminal_paint_printed(area, printer, PAINT_PLAIN);
}

static bool press(struct browser *browser, int key) {
    return cursor_move(&browser->help_cursor, key, LENGTH(lines));
}

const struct browser_page help_page = {"Help", "u back", NULL, draw, press, NULL};
