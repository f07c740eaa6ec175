#include "browse/source_view.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/number.h"
#include "browse/figures.h"
#include "format/source_copies.h"

enum {
    NUMBER_WIDTH = 5
};

static int compare_numbers(const void *left, const void *right) {
    return COMPARE(((const struct source_line *)left)->number,
                   ((const struct source_line *)right)->number);
}

static bool lies_in(const struct place *line, const char *file) {
    return line->line && (line->file == file || strcmp(line->file, file) == 0);
}

static bool read_lines(struct source_view *source, const struct run *run) {
    if (!source_read(&run->dataset.databases, source->file, &source->text))
        return false;
    struct lines lines = lines_over(buffer_bytes(&source->text));
    for (struct bytes text; lines_next_raw(&lines, &text);)
        array_push(&source->lines, (struct source_line){(uint32_t)lines.number, .text = text});
    return true;
}

static void load(struct source_view *source, struct tallies *tallies, const char *file) {
    source->file = file;
    source->lines.count = 0;
    bool is_read = read_lines(source, tallies->run);
    size_t length = source->lines.count;
    const struct view *view = tallies_view(tallies, VIEW_LINE);
    for (uint32_t row = 1; row < view->rows.count; row++) {
        struct place line = view_place(view, row);
        if (!lies_in(&line, file))
            continue;
        const char *text = is_read ? "<beyond the end of the file>" : line.name;
        if (line.line <= length)
            source->lines.items[line.line - 1].row = row;
        else
            array_push(&source->lines, (struct source_line){line.line, row, bytes_of_string(text)});
    }
    if (source->lines.count > length)
        array_sort(&source->lines, compare_numbers);
    source->note = !is_read                       ? " (not found)"
                   : source->lines.count > length ? " (changed since the build)"
                                                  : "";
}

/* Of a function or a file; 0 if no line has cost. A function that names its file keeps to that. */
static uint32_t costliest_line(struct tallies *tallies, const struct place *place) {
    const struct view *view = tallies_view(tallies, VIEW_LINE);
    enum summary_part part = place->function ? SUMMARY_INCLUSIVE : SUMMARY_EXCLUSIVE;
    uint32_t costliest = 0;
    double greatest = 0;
    for (uint32_t row = 1; row < view->rows.count; row++) {
        struct place line = view_place(view, row);
        if (place->function && line.function != place->function)
            continue;
        if (!lies_in(&line, place->function && !*place->file ? line.file : place->file))
            continue;
        double cost = fabs(tallies_value(tallies, VIEW_LINE, row, part));
        if (cost > greatest) {
            greatest = cost;
            costliest = row;
        }
    }
    return costliest;
}

bool source_view_show(struct source_view *source, struct tallies *tallies, enum view_kind kind,
                      const struct place *place) {
    bool is_at_line = place->is_loop || kind == VIEW_LINE || kind == VIEW_CALL ||
                      (kind == VIEW_CALLERS && place->depth > 0);
    uint32_t costliest = is_at_line ? 0 : costliest_line(tallies, place);
    struct place line = costliest ? tallies_place(tallies, VIEW_LINE, costliest) : *place;
    if (!*line.file)
        return false;
    if (!source->file || strcmp(source->file, line.file) != 0)
        load(source, tallies, line.file);
    size_t position = 0;
    while (position + 1 < source->lines.count && source->lines.items[position].number < line.line)
        position++;
    /* The cursor comes to the middle, but a loop's cost lies below its first line. */
    source->cursor = (struct list_cursor){position, .top = place->is_loop ? position : SIZE_MAX};
    source->shift = 0;
    return source->lines.count > 0;
}

struct place source_view_selected_line(const struct source_view *source) {
    struct place line = place_named("");
    line.file = source->file;
    line.line = source->lines.items[source->cursor.position].number;
    return line;
}

static uint32_t row_with_cost(struct tallies *tallies, const struct source_line *line) {
    return line->row && tallies_has_cost(tallies, VIEW_LINE, line->row) ? line->row : 0;
}

bool source_view_find_cost(struct source_view *source, struct tallies *tallies, int direction) {
    size_t step = (size_t)direction; /* going up, it wraps round to a size beyond the end */
    for (size_t i = source->cursor.position + step; i < source->lines.count; i += step) {
        if (row_with_cost(tallies, &source->lines.items[i])) {
            source->cursor.position = i;
            return true;
        }
    }
    return false;
}

static void print_titles(const struct source_view *source, const struct figure_columns *columns) {
    struct printer *printer = columns->printer;
    struct buffer text = {0};
    figures_print_titles(columns);
    buffer_add_text(&text, "Line");
    print_flush_right(printer, &text, NUMBER_WIDTH, STYLE_BOLD);
    printer_put_blanks(printer, 2);
    size_t used = columns->width + NUMBER_WIDTH + 2 + strlen(source->note);
    bool fits = used + printer_text_width(printer, source->file) <= printer->width;
    printer_put(printer, STYLE_BOLD, fits ? source->file : path_base(source->file));
    printer_put(printer, STYLE_YELLOW, source->note);
    printer_end_line(printer);
    array_free(&text);
}

static void print_line(const struct source_line *line, const struct figure_columns *columns,
                       size_t shift, bool is_marked) {
    struct printer *printer = columns->printer;
    struct buffer text = {0};
    figures_print(columns, row_with_cost(columns->tallies, line));
    buffer_add_decimal(&text, line->number);
    print_flush_right(printer, &text, NUMBER_WIDTH, is_marked ? STYLE_BOLD : STYLE_FAINT);
    printer_put(printer, STYLE_BOLD, is_marked ? "> " : "  ");
    buffer_add_source_line(&text, line->text);
    const char *rest = buffer_text(&text) + MIN(shift, text.count);
    while (((uint8_t)*rest & 0xc0) == 0x80)
        rest++;
    printer_put(printer, is_marked ? STYLE_BOLD : STYLE_PLAIN, rest);
    printer_end_line(printer);
    array_free(&text);
}

static double greatest_own_cost(const struct source_view *source, struct tallies *tallies) {
    double greatest = 0;
    for (size_t i = 0; i < source->lines.count; i++) {
        uint32_t row = source->lines.items[i].row;
        if (row)
            greatest =
                fmax(greatest, fabs(tallies_value(tallies, VIEW_LINE, row, SUMMARY_EXCLUSIVE)));
    }
    return greatest;
}

static size_t shared_indentation(const struct source_view *source, size_t shown) {
    struct buffer text = {0};
    size_t least = SIZE_MAX;
    for (size_t i = source->cursor.top; i < source->cursor.top + shown; i++) {
        buffer_add_source_line(&text, source->lines.items[i].text);
        size_t blanks = strspn(buffer_text(&text), " ");
        if (blanks < text.count)
            least = MIN(least, blanks);
        text.count = 0;
    }
    array_free(&text);
    return least;
}

void source_view_draw(struct source_view *source, struct tallies *tallies, struct printer *printer,
                      struct area area, bool has_focus) {
    printer->width = area.width;
    struct figure_columns columns = figures_lay_out(printer, tallies, VIEW_LINE, SUMMARY_EXCLUSIVE);
    columns.longest_bar = greatest_own_cost(source, tallies);
    print_titles(source, &columns);
    terminal_paint_printed(area_take_top(&area, 1), printer, PAINT_PLAIN);
    size_t shown = cursor_scroll(&source->cursor, source->lines.count, area.height);
    size_t shift = has_focus ? source->shift : shared_indentation(source, shown);
    for (size_t i = source->cursor.top; i < source->cursor.top + shown; i++) {
        bool is_selected = i == source->cursor.position;
        print_line(&source->lines.items[i], &columns, shift, is_selected && !has_focus);
        terminal_paint_printed(area_take_top(&area, 1), printer,
                               is_selected && has_focus ? PAINT_REVERSED : PAINT_PLAIN);
    }
}

void source_view_free(struct source_view *source) {
    array_free(&source->text);
    array_free(&source->lines);
}
