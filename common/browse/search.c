#include "browse/search.h"

#include "base/text.h"

enum {
    CONTROL_U = 21
};

void search_begin(struct browser *browser) {
    browser->is_typing = true;
    browser->search_text.count = 0;
}

static void compile(struct browser *browser) {
    struct error error;
    if (browser->has_pattern)
        pattern_free(&browser->pattern);
    browser->function_matches.count = 0;
    browser->has_pattern =
        pattern_compile(&browser->pattern, buffer_text(&browser->search_text), &error);
    if (!browser->has_pattern)
        browser_say(browser, "%s", error.message);
}

static void erase_character(struct buffer *text) {
    while (text->count && (text->items[--text->count] & 0xc0) == 0x80)
        continue;
}

void search_type(struct browser *browser, int key) {
    struct buffer *text = &browser->search_text;
    if (key == PRESSED_ENTER) {
        browser->is_typing = false;
        bool is_new = text->count > 0;
        if (is_new)
            compile(browser);
        if (browser->has_pattern)
            search_go(browser, is_new ? 0 : 1);
    } else if (key == PRESSED_ESCAPE || (key == PRESSED_BACKSPACE && text->count == 0)) {
        browser->is_typing = false;
    } else if (key == PRESSED_BACKSPACE) {
        erase_character(text);
    } else if (key == CONTROL_U) {
        text->count = 0;
    } else if (key >= ' ' && key <= UINT8_MAX) {
        buffer_add_u8(text, (uint8_t)key);
    }
}

void search_go(struct browser *browser, int direction) {
    if (!browser->has_pattern) {
        browser_say(browser, "Nothing has been searched for; / starts a search");
        return;
    }
    if (!browser->page->search) {
        browser_remember(browser);
        browser_go(browser, &tree_page);
        direction = 0;
    }
    browser->page->search(browser, direction);
}

static bool function_matches(struct browser *browser, uint32_t function) {
    array_extend(&browser->function_matches, browser->run->functions.count);
    uint8_t *known = &browser->function_matches.items[function];
    if (!*known)
        *known =
            1 + pattern_matches(&browser->pattern, browser->run->functions.items[function].name);
    return *known - 1;
}

/* As for hpc-report --match: a function by its name, and any other row also by its file. */
static bool row_matches(struct browser *browser, enum view_kind kind, const struct place *place) {
    if (view_is_tree(kind) || kind == VIEW_FUNCTION)
        return !place->is_loop && function_matches(browser, place->function);
    bool is_in_function = kind == VIEW_LOOP || kind == VIEW_LINE;
    if (is_in_function ? function_matches(browser, place->function)
                       : pattern_matches(&browser->pattern, place->name))
        return true;
    return pattern_matches(&browser->pattern, place->file);
}

static struct row_list find_matches(struct browser *browser, const struct outline *outline) {
    const struct view *view = tallies_view(outline->tallies, outline->kind);
    bool is_tree = view_is_tree(outline->kind);
    struct row_list matches = {0};
    for (uint32_t i = 0; i < (is_tree ? view->rows.count : outline->rows.count); i++) {
        uint32_t row = is_tree ? i : outline->rows.items[i];
        if (row_matches(browser, outline->kind, &view->rows.items[row]) &&
            outline_contains(outline, row))
            array_push(&matches, row);
    }
    if (is_tree)
        outline_order(outline, &matches, SORT_INCLUSIVE);
    return matches;
}

/* The match to go to from the one that is `present`; that is `count` if none is selected. */
static size_t step_from(size_t present, size_t count, int direction) {
    if (direction == 0 || present == count)
        return direction < 0 ? count - 1 : 0;
    return (present + (direction > 0 ? 1 : count - 1)) % count;
}

/* Gives the position of the match to go to, or `count` if there are none, and tells the user. */
static size_t choose_match(struct browser *browser, const struct row_list *matches,
                           uint32_t selected, int direction) {
    if (matches->count == 0) {
        browser_say(browser, "Nothing here matches");
        return 0;
    }
    size_t present = 0;
    while (present < matches->count && matches->items[present] != selected)
        present++;
    size_t next = step_from(present, matches->count, direction);
    browser_say(browser, "Match %zu of %zu; n next, N previous", next + 1, matches->count);
    return next;
}

void search_outline(struct browser *browser, int direction) {
    struct outline *outline = browser_outline(browser);
    outline_update(outline);
    struct row_list matches = find_matches(browser, outline);
    size_t next = choose_match(browser, &matches, outline_selected(outline), direction);
    if (next < matches.count) {
        outline_select(outline, matches.items[next]);
        browser->selection = selection_of(outline);
    }
    array_free(&matches);
}

void search_source(struct browser *browser, int direction) {
    struct source *source = &browser->source;
    struct row_list matches = {0};
    uint32_t present = UINT32_MAX; /* the match that the cursor has last passed */
    for (uint32_t i = 0; i < source->lines.count; i++) {
        char *text = text_copy(source->lines.items[i].text);
        if (pattern_matches(&browser->pattern, text)) {
            array_push(&matches, i);
            bool is_passed = i <= source->cursor.position;
            if (direction < 0 ? i >= source->cursor.position && present == UINT32_MAX : is_passed)
                present = i;
        }
        free(text);
    }
    size_t next = choose_match(browser, &matches, present, direction < 0 ? -1 : 1);
    if (next < matches.count)
        source->cursor.position = matches.items[next];
    array_free(&matches);
}
