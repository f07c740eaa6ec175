/* The timeline, and the call stack under its cursor. */
#include "browse/browser.h"

#include "analysis/timeline/odd_sets.h"
#include "analysis/timeline/traced_metrics.h"
#include "browse/print.h"
#include "report/timeline_chart.h"

enum {
    LEAST_COLUMNS = 10,
    LINES_AROUND = 3, /* the heading, the axis and the legend */
    LEAST_STACK = 6,  /* lines, with its heading */
    STACK_MARGIN = 6, /* columns, for a frame's depth */
    LONG_STEP = 8,    /* columns */
};

static const double SHORTEST_WINDOW = 1e-6; /* seconds */

static size_t most_lanes(struct area area) {
    size_t around = LINES_AROUND + MAX(area.height / 3, LEAST_STACK);
    return MAX(area.height, around + 1) - around;
}

static bool make(struct browser *browser, struct area area, struct error *error) {
    struct timeline_state *state = &browser->timeline;
    struct timeline *timeline = &state->timeline;
    state->request.most_lanes = state->shows_every_lane ? 0 : most_lanes(area);
    state->request.contexts = tallies_zoom(&browser->tallies)->contexts;
    timeline_free(timeline);
    if (!timeline_list_lanes(timeline, browser->run, &state->request, error) ||
        !timeline_single_out(timeline, browser->run, error))
        return false;
    size_t margin = timeline_margin(timeline);
    timeline->request.columns = MAX(area.width, margin + LEAST_COLUMNS) - margin;
    return timeline_fill(timeline, 1, (struct trace_listener){0}, error);
}

/* False, with the reason on the screen, if there is no timeline. */
static bool update(struct browser *browser, struct area area) {
    struct timeline_state *state = &browser->timeline;
    if (state->version == browser->tallies.version && state->area.width == area.width &&
        state->area.height == area.height)
        return true;
    struct error error;
    bool is_made = make(browser, area, &error);
    state->version = is_made ? browser->tallies.version : 0;
    state->area = area;
    state->request.is_quiet = true;
    if (is_made && isnan(state->time))
        state->time = state->timeline.duration / 2;
    if (!is_made) {
        timeline_free(&state->timeline);
        buffer_add_text(&browser->line, error.message);
        browser_paint_wrapped(browser, area, STYLE_PLAIN);
    }
    return is_made;
}

static size_t cursor_column(const struct timeline_state *state) {
    const struct timeline *timeline = &state->timeline;
    double columns = (double)timeline->request.columns;
    double share = (state->time - timeline->from) / (timeline->to - timeline->from);
    return (size_t)fmin(fmax(share * columns, 0), columns - 1);
}

static uint32_t find_context(struct browser *browser) {
    const struct timeline_state *state = &browser->timeline;
    uint32_t context = CCT_ROOT;
    struct error error;
    if (!timeline_find_context(&state->timeline, browser->run, state->cursor.position,
                               cursor_column(state), &context, &error))
        browser_say(browser, "%s", error.message);
    return context;
}

static void add_cell(struct buffer *line, const struct timeline_state *state) {
    const struct timeline *timeline = &state->timeline;
    size_t column = cursor_column(state);
    const struct kept_cell *cell = timeline_cell(timeline, state->cursor.position, column);
    double start = timeline_time(timeline, column);
    double step = timeline_time(timeline, column + 1) - start;
    char *lane = timeline_lane_name(timeline, state->cursor.position);
    buffer_printf(line, "%s at ", lane);
    buffer_add_rounded(line, start, (unsigned)fmin(fmax(1 - floor(log10(step)), 0), 9));
    buffer_add_text(line, " s: ");
    if (cell->subject) {
        buffer_add_percent(line, cell->percent);
        buffer_printf(line, " in %s", timeline_place(timeline, cell->subject).name);
    } else {
        buffer_add_text(line, "nothing is traced");
    }
    free(lane);
}

/* Innermost first, as in a debugger. Each caller has the line of its call. A stack that is too long
 * loses first the frames inside MPI and the like, and then its outer ones. */
static void draw_stack(struct browser *browser, uint32_t context, struct area area) {
    const struct run *run = browser->run;
    const struct cct *tree = &run->dataset.tree;
    ARRAY(struct place) frames = {0};
    size_t inner = 0; /* frames below the call that entered the activity */
    const struct scope *line = NULL;
    for (unsigned activity = activity_of(&run->activities, context); context != CCT_ROOT;
         context = cct_parent(tree, context)) {
        const struct scope *scope = cct_scope(tree, context);
        if (!line && scope->kind == SCOPE_LINE && scope->line && *run_source_file(run, scope))
            line = scope;
        if (!run_function(run, context))
            continue;
        struct place frame = run_function_place(run, run_function(run, context));
        frame.is_inlined = scope->relation == RELATION_INLINED;
        frame.file = line ? run_source_file(run, line) : frame.file;
        frame.line = line ? line->line : frame.line;
        if (activity != ACTIVITY_COMPUTE && activity_of(&run->activities, context) == activity)
            inner = frames.count;
        array_push(&frames, frame);
        line = NULL;
    }
    size_t skipped = MIN(MAX(inner, 1) - 1, MAX(frames.count, area.height) - area.height);
    for (size_t i = 0; i < frames.count && area.height; i += i ? 1 : 1 + skipped) {
        buffer_printf(&browser->line, "%zu", frames.count - i);
        print_flush_right(&browser->printer, &browser->line, STACK_MARGIN - 2, STYLE_FAINT);
        printer_put_blanks(&browser->printer, 2);
        print_label(&browser->printer, LABEL_CALLER, &frames.items[i], 0,
                    MAX(area.width, STACK_MARGIN) - STACK_MARGIN);
        terminal_paint_printed(area_take_top(&area, 1), &browser->printer, PAINT_PLAIN);
    }
    array_free(&frames);
}

static void draw_lanes(struct browser *browser, struct area *area, const struct legend *legend) {
    struct timeline_state *state = &browser->timeline;
    const struct timeline *timeline = &state->timeline;
    struct printer *printer = &browser->printer;
    size_t margin = timeline_margin(timeline);
    size_t shown = cursor_scroll(&state->cursor, timeline->lanes.count, most_lanes(state->area));
    for (size_t lane = state->cursor.top; lane < state->cursor.top + shown; lane++)
        timeline_print_lane(printer, timeline, lane, legend, margin);
    struct area lanes = area_take_top(area, shown);
    terminal_paint_printed(lanes, printer, PAINT_SOLID);
    size_t row = state->cursor.position - state->cursor.top;
    if (row < lanes.height)
        terminal_mark(lanes.top + row, lanes.left + margin + cursor_column(state), 'X');
    timeline_print_axis(printer, timeline, margin);
    struct area axis = area_take_top(area, 1);
    terminal_paint_printed(axis, printer, PAINT_PLAIN);
}

static void draw(struct browser *browser, struct area area) {
    struct timeline_state *state = &browser->timeline;
    struct printer *printer = &browser->printer;
    if (!update(browser, area))
        return;
    printer->width = area.width;
    timeline_add_heading(&browser->line, &state->timeline);
    browser_paint_line(browser, &area, STYLE_BOLD);
    struct legend legend = legend_make(&state->timeline);
    draw_lanes(browser, &area, &legend);
    legend_print(printer, &state->timeline, &legend);
    legend_free(&legend);
    size_t room = MAX(area.height, LEAST_STACK + 1) - LEAST_STACK;
    terminal_paint_printed(area_take_top(&area, MIN(printed_lines(printer), room)), printer,
                           PAINT_SOLID);
    if (area.height > LEAST_STACK + 2)
        area_take_top(&area, 1);
    add_cell(&browser->line, state);
    browser_paint_line(browser, &area, STYLE_BOLD);
    if (browser_reaches_pane())
        draw_stack(browser, find_context(browser), area);
}

/* Shows `length` seconds, with the cursor's time at `share` of the width. */
static void set_window(struct timeline_state *state, double length, double share) {
    double duration = state->timeline.duration;
    length = fmin(fmax(length, SHORTEST_WINDOW), duration);
    state->request.from = fmin(fmax(state->time - length * share, 0), duration - length);
    state->request.to = length < duration ? state->request.from + length : INFINITY;
    state->version = 0;
}

/* The window follows the cursor. */
static void move_in_time(struct timeline_state *state, double columns) {
    const struct timeline *timeline = &state->timeline;
    double length = timeline->to - timeline->from;
    double step = length / (double)timeline->request.columns;
    double time = timeline_time(timeline, cursor_column(state)) + (columns + 0.5) * step;
    state->time = fmin(fmax(time, step / 2), timeline->duration - step / 2);
    if (state->time < timeline->from || state->time > timeline->to)
        set_window(state, length, 0.5);
}

static bool press_for_time(struct browser *browser, int key) {
    struct timeline_state *state = &browser->timeline;
    double length = state->timeline.to - state->timeline.from;
    if (key == PRESSED_LEFT || key == PRESSED_RIGHT) {
        move_in_time(state, key == PRESSED_LEFT ? -1 : 1);
    } else if (key == 'H' || key == 'L') {
        move_in_time(state, key == 'H' ? -LONG_STEP : LONG_STEP);
    } else if (key == 'z' || key == '+' || key == '=') {
        if (key == 'z')
            browser_remember(browser);
        set_window(state, length / (key == 'z' ? 4 : 2), 0.5);
    } else if (key == '-') {
        set_window(state, length * 2, 0.5);
    } else {
        return cursor_move(&state->cursor, key, state->timeline.lanes.count);
    }
    return true;
}

static bool press_for_lanes(struct timeline_state *state, int key) {
    if (key == '>')
        state->request.depth++;
    else if (key == '<')
        state->request.depth -= state->request.depth > 0;
    else if (key == 'b' || key == '6')
        state->request.across = state->timeline.sets.are_ranks ? ACROSS_THREADS : ACROSS_RANKS;
    else if (key == 'a')
        state->shows_every_lane = !state->shows_every_lane;
    else
        return false;
    state->version = 0;
    return true;
}

static void keep_to_window(struct browser *browser) {
    uint32_t metric;
    struct error error;
    if (!run_add_window(browser->asking.run, &browser->timeline.timeline, &metric, &error)) {
        browser_say(browser, "%s", error.message);
        return;
    }
    browser_follow_run(browser, metric);
    browser_go(browser, &flat_page);
    browser_say(browser, "The views keep to this time; c chooses a metric of the whole run again");
}

/* Any other key may lead to another page, which is to show what is under the cursor. */
static bool press(struct browser *browser, int key) {
    struct timeline_state *state = &browser->timeline;
    if (!state->timeline.cells)
        return false;
    if (key == 'w') {
        keep_to_window(browser);
        return true;
    }
    if (press_for_time(browser, key) || press_for_lanes(state, key)) {
        state->has_moved = true;
        return true;
    }
    if (state->has_moved || key == PRESSED_ENTER)
        browser->selection = (struct selection){.context = find_context(browser)};
    if (key != PRESSED_ENTER)
        return false;
    browser_remember(browser);
    browser_go(browser, &tree_page);
    return true;
}

static void enter(struct browser *browser) {
    browser->timeline.has_moved = false;
}

const struct browser_page timeline_page = {
    "Timeline",
    "+/- zoom  >/< depth  Enter in the tree  w profile of this time  b ranks or threads  "
    "H/L leap  a all lanes  u back",
    enter,
    draw,
    press,
    NULL,
};
