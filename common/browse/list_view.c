#include "browse/list_view.h"

#include "browse/figures.h"

enum {
    WIDE_ROOM = 70, /* for labels: from here on, a level is indented by two columns */
    MARK_WIDTH = 2,
};

/* A deep tree slides to the left, so that the rows around the selected one keep their room. */
struct indentation {
    size_t step;         /* columns for each level */
    size_t hidden, most; /* levels */
};

static size_t depth_at(const struct outline *outline, size_t position) {
    return tallies_place(outline->tallies, outline->kind, outline->rows.items[position]).depth;
}

static struct indentation plan_indentation(const struct outline *outline, size_t shown,
                                           size_t room) {
    struct indentation plan = {.step = room >= WIDE_ROOM ? 2 : 1, .hidden = SIZE_MAX};
    plan.most = room * 2 / 5 / plan.step;
    for (size_t i = outline->cursor.top; i < outline->cursor.top + shown; i++)
        plan.hidden = MIN(plan.hidden, depth_at(outline, i));
    size_t wanted = depth_at(outline, outline->cursor.position) + 2;
    plan.hidden = MAX(plan.hidden + plan.most, wanted) - plan.most;
    return plan;
}

/* Returns the columns taken. */
static size_t print_branch(const struct outline *outline, struct printer *printer,
                           const struct indentation *plan, size_t position) {
    static const char *const marks[2][2] = {{"+ ", "- "}, {"\u25b8 ", "\u25be "}};
    uint32_t row = outline->rows.items[position];
    size_t depth = depth_at(outline, position);
    size_t levels = MAX(depth, plan->hidden) - plan->hidden;
    size_t blanks = MIN(levels, plan->most) * plan->step;
    const char *mark = marks[printer->has_unicode][outline->is_open.items[row]];
    if (depth < plan->hidden)
        mark = "< ";
    else if (levels > plan->most)
        mark = "> ";
    else if (!outline_can_open(outline, row))
        mark = "  ";
    printer_put_blanks(printer, blanks);
    printer_put(printer, STYLE_FAINT, mark);
    return blanks + MARK_WIDTH;
}

static double greatest_cost(const struct outline *outline) {
    double greatest = 0;
    for (size_t i = 0; i < outline->rows.count; i++)
        greatest = fmax(greatest, outline_weight(outline, outline->rows.items[i],
                                                 outline_leading_part(outline)));
    return greatest;
}

static void print_titles(const struct outline *outline, const struct figure_columns *columns,
                         bool has_focus) {
    struct printer *printer = columns->printer;
    struct buffer text = {0};
    figures_print_titles(columns);
    printer_put(printer, STYLE_BOLD, view_labels(outline->kind).label_title);
    if (outline->sort == SORT_NAME)
        buffer_add_text(&text, ", by name");
    if (has_focus && !view_is_tree(outline->kind))
        buffer_printf(&text, "  %zu of %zu", outline->cursor.position + 1, outline->rows.count);
    printer_put(printer, STYLE_FAINT, buffer_text(&text));
    array_free(&text);
}

void list_view_draw(struct outline *outline, struct printer *printer, struct area area,
                    bool has_focus) {
    outline_update(outline);
    printer->width = area.width;
    if (outline->rows.count == 0) {
        printer_put(printer, STYLE_BOLD, view_labels(outline->kind).label_title);
        printer_put(printer, STYLE_PLAIN, ": none has any cost.");
        terminal_paint_printed(area, printer, PAINT_PLAIN);
        return;
    }
    struct figure_columns columns =
        figures_lay_out(printer, outline->tallies, outline->kind, outline_leading_part(outline));
    columns.longest_bar = greatest_cost(outline);
    print_titles(outline, &columns, has_focus);
    terminal_paint_printed(area_take_top(&area, 1), printer, PAINT_PLAIN);
    size_t shown = cursor_scroll(&outline->cursor, outline->rows.count, area.height);
    if (shown == 0)
        return;
    size_t room = MAX(area.width, columns.width) - columns.width;
    enum label label = view_labels(outline->kind).label;
    struct indentation plan = plan_indentation(outline, shown, room);
    for (size_t i = outline->cursor.top; i < outline->cursor.top + shown; i++) {
        uint32_t row = outline->rows.items[i];
        figures_print(&columns, row);
        size_t used = view_is_tree(outline->kind) ? print_branch(outline, printer, &plan, i) : 0;
        struct place place = tallies_place(outline->tallies, outline->kind, row);
        print_label(printer, label, &place, used, room);
        terminal_paint_printed(area_take_top(&area, 1), printer,
                               has_focus && i == outline->cursor.position ? PAINT_REVERSED
                                                                          : PAINT_PLAIN);
    }
}
