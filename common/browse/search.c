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
    array_extend(&browser->function_matches, run_function_count(browser->run));
    uint8_t *known = &browser->function_matches.items[function];
    if (!*known)
        *known = 1 + pattern_matches(&browser->pattern, run_function_name(browser->run, function));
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

/* Matches follow each other by falling weight, and then by rising id. */
struct match {
    double weight;
    uint32_t id;
};

struct matches {
    struct match *items;
    size_t count, capacity;
};

static bool precedes(struct match a, struct match b) {
    return a.weight != b.weight ? a.weight > b.weight : a.id < b.id;
}

/* Finds the match next to `present`, going round at the ends, and tells the user. There can be too
 * many to sort them at each key. False if there are none. Frees them. */
static bool choose_match(struct browser *browser, struct matches *matches, struct match present,
                         int direction, uint32_t *id) {
    const struct match *nearest = NULL;
    const struct match *end = NULL; /* at which the search goes on when it has come round */
    bool is_forward = direction >= 0;
    for (size_t i = 0; i < matches->count; i++) {
        const struct match *match = &matches->items[i];
        bool is_ahead = is_forward ? precedes(present, *match) : precedes(*match, present);
        if (direction && is_ahead && (!nearest || precedes(*match, *nearest) == is_forward))
            nearest = match;
        if (!end || precedes(*match, *end) == is_forward)
            end = match;
    }
    const struct match *chosen = nearest ? nearest : end;
    if (chosen) {
        size_t earlier = 0;
        for (size_t i = 0; i < matches->count; i++)
            earlier += precedes(matches->items[i], *chosen);
        browser_say(browser, "Match %zu of %zu; n next, N previous", earlier + 1, matches->count);
        *id = chosen->id;
    } else {
        browser_say(browser, "Nothing here matches");
    }
    array_free(matches);
    return chosen != NULL;
}

static struct match match_in_tree(const struct outline *outline, uint32_t row) {
    return (struct match){outline_weight(outline, row, SUMMARY_INCLUSIVE), row};
}

static void search_tree(struct browser *browser, struct outline *outline, int direction) {
    const struct view *view = tallies_view(outline->tallies, outline->kind);
    uint32_t root = outline_root(outline);
    bool *is_inside = allocate(view->rows.count, sizeof *is_inside);
    struct matches matches = {0};
    for (uint32_t row = root; row < view->rows.count; row++) {
        struct place place = view_place(view, row);
        is_inside[row] = row == root || is_inside[place.parent];
        if (row && is_inside[row] && row_matches(browser, outline->kind, &place) &&
            tallies_has_cost(outline->tallies, outline->kind, row))
            array_push(&matches, match_in_tree(outline, row));
    }
    free(is_inside);
    uint32_t row = outline_selected(outline);
    if (choose_match(browser, &matches, match_in_tree(outline, row), direction, &row))
        outline_select(outline, row);
}

static void go_to_position(struct browser *browser, struct matches *matches,
                           struct list_cursor *cursor, int direction) {
    uint32_t position = (uint32_t)cursor->position;
    if (choose_match(browser, matches, (struct match){.id = position}, direction, &position))
        cursor->position = position;
}

static void search_list(struct browser *browser, struct outline *outline, int direction) {
    struct matches matches = {0};
    for (uint32_t i = 0; i < outline->rows.count; i++) {
        struct place place = tallies_place(outline->tallies, outline->kind, outline->rows.items[i]);
        if (row_matches(browser, outline->kind, &place))
            array_push(&matches, (struct match){.id = i});
    }
    go_to_position(browser, &matches, &outline->cursor, direction);
}

void search_outline(struct browser *browser, int direction) {
    struct outline *outline = browser_outline(browser);
    outline_update(outline);
    if (view_is_tree(outline->kind))
        search_tree(browser, outline, direction);
    else
        search_list(browser, outline, direction);
    browser->selection = selection_of(outline);
}

/* Here a search starts at the cursor, as in an editor. */
void search_source(struct browser *browser, int direction) {
    struct source_view *source = &browser->source;
    struct matches matches = {0};
    for (uint32_t i = 0; i < source->lines.count; i++) {
        char *text = text_copy(source->lines.items[i].text);
        if (pattern_matches(&browser->pattern, text))
            array_push(&matches, (struct match){.id = i});
        free(text);
    }
    go_to_position(browser, &matches, &source->cursor, direction ? direction : 1);
}
