/* The frame around the pages, the keys that work everywhere, and the main loop. */
#include "browse/browse.h"

#include "base/file.h"
#include "base/text.h"
#include "browse/search.h"
#include "report/sections.h"

#include <malloc.h>

static const struct browser_page *const tabs[] = {&summary_page,  &tree_page,  &callers_page,
                                                  &flat_page,     &ranks_page, &timeline_page,
                                                  &questions_page};

static void draw_tabs(struct browser *browser, struct area area) {
    for (size_t i = 0; i < LENGTH(tabs); i++) {
        buffer_printf(&browser->line, " %zu %s ", i + 1, tabs[i]->title);
        struct area tab = area;
        tab.width = MIN(browser->line.count, area.width);
        terminal_paint(tab, buffer_text(&browser->line),
                       tabs[i] == browser->page ? PAINT_REVERSED : PAINT_PLAIN);
        browser->line.count = 0;
        area.left += tab.width;
        area.width -= tab.width;
    }
    const char *program = path_base(browser->totals.program);
    size_t width = printer_text_width(&browser->printer, program);
    printer_put_blanks(&browser->printer, MAX(area.width, width + 1) - width);
    printer_put(&browser->printer, STYLE_FAINT, program);
    terminal_paint_printed(area, &browser->printer, PAINT_PLAIN);
}

/* The innermost zooms matter most, so the name loses its middle. */
static void add_zoom(struct browser *browser, size_t width) {
    struct tallies *tallies = &browser->tallies;
    const struct metric *metric = run_metric(browser->run, tallies->metric);
    struct buffer figures = {0};
    if (browser->page != &timeline_page) {
        double total = tallies_zoomed_total(tallies);
        buffer_add_text(&figures, ": ");
        printer_add_cost(&browser->printer, &figures, total);
        buffer_add_text(&figures, browser->printer.unit);
        if (metric_has_shares(metric)) {
            buffer_add_text(&figures, ", ");
            buffer_add_percent(&figures, percent_of(total, tallies->total));
        }
        buffer_printf(&figures, " of %s", metric->name);
    }
    buffer_printf(&browser->line, "In %s", tallies_zoom(tallies)->name);
    printer_cut_middle(&browser->printer, &browser->line,
                       MAX(width, figures.count + width / 3) - figures.count);
    buffer_add(&browser->line, figures.items, figures.count);
    array_free(&figures);
}

/* These are always about the whole run. */
static bool is_without_zoom(const struct browser_page *page) {
    return page == &summary_page || page == &help_page || page == &questions_page ||
           page == &answer_page || page == &metrics_page;
}

static void draw_heading(struct browser *browser, struct area *area) {
    const struct browser_page *page = browser->page;
    if (is_without_zoom(page))
        return;
    if (tallies_zoom(&browser->tallies)->name) {
        add_zoom(browser, area->width);
        browser_paint_line(browser, area, STYLE_YELLOW);
    } else if (page != &timeline_page) {
        buffer_add_text(&browser->line, "Total ");
        section_add_total(&browser->line, &browser->printer,
                          run_metric(browser->run, browser->tallies.metric), &browser->totals);
        browser_paint_line(browser, area, STYLE_PLAIN);
    }
}

/* Prints as many of the keys as fit into `room` columns. */
static void print_keys(struct browser *browser, const char *keys, size_t room) {
    while (*keys) {
        const char *gap = strstr(keys, "  ");
        size_t length = gap ? (size_t)(gap - keys) + 2 : strlen(keys);
        if (length > room)
            break;
        size_t key = strcspn(keys, " ");
        buffer_add(&browser->line, keys, key);
        printer_put(&browser->printer, STYLE_BOLD, buffer_text(&browser->line));
        browser->line.count = 0;
        buffer_add(&browser->printer.output.pending, keys + key, length - key);
        keys += length;
        room -= length;
    }
}

static void draw_bottom(struct browser *browser, struct area area) {
    static const char always[] = "? help  q quit";
    struct printer *printer = &browser->printer;
    if (browser->is_typing) {
        char *typed = text_copy(buffer_bytes(&browser->search_text));
        buffer_printf(&browser->line, "/%s_", typed);
        printer_cut_middle(printer, &browser->line, area.width);
        browser_paint_line(browser, &area, STYLE_PLAIN);
        free(typed);
    } else if (*browser->message) {
        char *message = text_copy(bytes_of_string(browser->message));
        buffer_add_text(&browser->line, message);
        browser_paint_line(browser, &area, STYLE_BOLD);
        free(message);
    } else {
        char *keys = format_string("%s  ", browser->page->keys);
        print_keys(browser, keys, MAX(area.width, strlen(always)) - strlen(always));
        print_keys(browser, always, area.width);
        terminal_paint_printed(area, printer, PAINT_PLAIN);
        free(keys);
    }
}

static void draw(struct browser *browser) {
    struct metric_costs *costs = &browser->tallies.whole;
    printer_set_scale(&browser->printer, metric_seconds(metric_costs_lead(costs)),
                      browser->tallies.total, metric_costs_are_whole(costs));
    struct area screen = terminal_erase();
    draw_tabs(browser, area_take_top(&screen, 1));
    struct area body = area_take_top(&screen, MAX(screen.height, 1) - 1);
    draw_heading(browser, &body);
    browser->page->draw(browser, body);
    terminal_take_message(browser->message, sizeof browser->message);
    draw_bottom(browser, screen);
    terminal_show();
}

static void next_metric(struct browser *browser, size_t step) {
    struct tallies *tallies = &browser->tallies;
    size_t count = tallies->metrics.count;
    size_t position = 0;
    while (tallies->metrics.items[position] != tallies->metric)
        position++;
    position = (position + count + step) % count;
    const char *name = run_metric(browser->run, tallies->metrics.items[position])->name;
    browser_say(browser, "Metric %zu of %zu: %s", position + 1, count, name);
    if (count > 1)
        browser_set_metric(browser, tallies->metrics.items[position]);
}

static void show_instructions(struct browser *browser) {
    struct selection selection = browser->selection;
    uint32_t function = selection.view ? selection.view->rows.items[selection.row].function : 0;
    if (function)
        browser_ask(browser, (struct question){QUESTION_ASSEMBLY, .subject = run_function_name(
                                                                      browser->run, function)});
    else
        browser_say(browser, "Select a function, a loop or a line to see its instructions");
}

/* These have no tab, and are left by going back. */
static bool is_aside(const struct browser_page *page) {
    return page == &source_page || page == &help_page || page == &answer_page ||
           page == &metrics_page;
}

static void switch_own_code(struct browser *browser) {
    struct run *run = browser->asking.run;
    if (!run->has_own_code) {
        browser_say(browser, NO_OWN_CODE);
        return;
    }
    run->is_own_code = !run->is_own_code;
    browser_follow_run(browser, browser->tallies.metric);
    browser_go(browser, is_aside(browser->page) ? &flat_page : browser->page);
    browser_say(browser, run->is_own_code ? "Libraries are charged to the own code that calls them"
                                          : "Libraries have rows of their own");
}

static void press_anywhere(struct browser *browser, int key) {
    const struct browser_page *page = browser->page;
    bool leaves_aside = key == PRESSED_LEFT || key == '\t' || (key == '?' && page == &help_page);
    if (key >= '1' && key < '1' + (int)LENGTH(tabs)) {
        browser_go(browser, tabs[key - '1']);
    } else if (key == 'u' || key == PRESSED_BACKSPACE || key == PRESSED_ESCAPE ||
               (is_aside(page) && leaves_aside)) {
        browser_go_back(browser);
    } else if (key == '?' || (key == 'c' && page != &metrics_page)) {
        browser_remember(browser);
        browser_go(browser, key == '?' ? &help_page : &metrics_page);
    } else if (key == 'o') {
        switch_own_code(browser);
    } else if (key == 'i') {
        show_instructions(browser);
    } else if (key == '/') {
        search_begin(browser);
    } else if (key == 'n' || key == 'N') {
        search_go(browser, key == 'n' ? 1 : -1);
    } else if (key == 'm' || key == 'M') {
        next_metric(browser, key == 'm' ? 1 : (size_t)-1);
    } else if (key == 'p' && page == &ranks_page) {
        browser->pane = browser->pane == PANE_NONE ? PANE_SOURCE : PANE_NONE;
    } else if (key == 'p') {
        browser->pane = (browser->pane + 1) % (PANE_NONE + 1);
    }
}

/* The letters of vi and less. */
static int motion_of(int key) {
    static const char letters[] = "kjhl\002\006gG "; /* in the order of enum key */
    const char *letter = key > 0 && key <= UINT8_MAX ? strchr(letters, key) : NULL;
    if (!letter)
        return key;
    return key == ' ' ? PRESSED_PAGE_DOWN : PRESSED_UP + (int)(letter - letters);
}

/* False to quit. */
static bool press(struct browser *browser, int key) {
    if (key == PRESSED_OTHER || key == PRESSED_HANGUP)
        return key == PRESSED_OTHER;
    *browser->message = '\0';
    if (browser->is_typing)
        search_type(browser, key);
    else if (key == 'q' && browser->page == &help_page)
        browser_go_back(browser);
    else if (key == 'q')
        return false;
    else if (!browser->page->press(browser, motion_of(key)))
        press_anywhere(browser, motion_of(key));
    return true;
}

/* Works ahead while the user reads, one short step at a time. False if all is ready. */
static bool prepare(struct browser *browser) {
    static const enum view_kind kinds[] = {VIEW_PATHS, VIEW_LINE,   VIEW_FUNCTION, VIEW_LOOP,
                                           VIEW_FILE,  VIEW_MODULE, VIEW_ACTIVITY, VIEW_CALL};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        if (tallies_prepare(&browser->tallies, kinds[i]) ||
            outline_update(&browser->outlines[kinds[i]]))
            return true;
    }
    return ranks_update(browser);
}

static void interact(struct browser *browser) {
    do {
        draw(browser);
        while (!terminal_has_key() && prepare(browser))
            continue;
    } while (press(browser, terminal_read_key()));
}

static bool make_tallies(struct browser *browser, uint32_t metric, struct error *error) {
    for (size_t kind = 0; kind < VIEW_KINDS; kind++)
        outline_init(&browser->outlines[kind], &browser->tallies, (enum view_kind)kind);
    if (!tallies_init(&browser->tallies, browser->run, metric, error))
        return false;
    browser->totals = run_totals_of(&browser->tallies.whole);
    return summary_make(browser, error);
}

/* With all that refers to their rows. */
static void free_tallies(struct browser *browser) {
    for (size_t kind = 0; kind < VIEW_KINDS; kind++)
        outline_free(&browser->outlines[kind]);
    summary_free(&browser->summary);
    source_view_free(&browser->source);
    tallies_free(&browser->tallies);
    array_free(&browser->history);
    array_free(&browser->function_matches);
    browser->source = (struct source_view){0};
    browser->selection = (struct selection){0};
    browser->ranks.version = browser->timeline.version = 0;
}

void browser_follow_run(struct browser *browser, uint32_t metric) {
    struct error error;
    free_tallies(browser);
    if (!make_tallies(browser, metric, &error))
        die(&error); /* the same has worked before */
}

void browser_set_metric(struct browser *browser, uint32_t metric) {
    tallies_set_metric(&browser->tallies, metric);
    browser->totals = run_totals_of(&browser->tallies.whole);
}

static bool start(struct browser *browser, uint32_t metric, struct error *error) {
    /* Fresh pages from the kernel would take a third of a key's time on a large run. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    browser->printer.keeps_text = true;
    browser->answer.questions = usual_questions_of(browser->run);
    if (!make_tallies(browser, metric, error))
        return false;
    browser->ranks.query.view.kind = browser->totals.ranks > 1 ? VIEW_RANK : VIEW_THREAD;
    return terminal_open(&browser->printer, error);
}

static void browser_free(struct browser *browser) {
    free_tallies(browser);
    if (browser->has_pattern)
        pattern_free(&browser->pattern);
    ranks_free(&browser->ranks);
    timeline_free(&browser->timeline.timeline);
    array_free(&browser->answer.questions);
    array_free(&browser->answer.text);
    array_free(&browser->line);
    array_free(&browser->search_text);
}

bool browse(const struct answer_request *asking, const struct string_list *warnings,
            uint32_t metric, struct error *error) {
    struct browser browser = {
        .run = asking->run,
        .asking = *asking,
        .warnings = warnings,
        .page = &summary_page,
        .timeline.time = NAN,
        .timeline.request = {.to = INFINITY, .across = ACROSS_RANKS_IF_MANY, .jobs = asking->jobs},
    };
    if (!printer_open(&browser.printer, &(struct print_options){0}, error))
        return false;
    bool is_started = start(&browser, metric, error);
    if (is_started) {
        interact(&browser);
        terminal_close();
    }
    browser_free(&browser);
    struct error ignored; /* nothing is left to write */
    printer_close(&browser.printer, &ignored);
    return is_started;
}
