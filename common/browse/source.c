#include "browse/source.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/number.h"
#include "browse/figures.h"
#include "format/sources.h"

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

static bool read_lines(struct source *source, const struct run *run) {
    char *path = source_find(&run->dataset.databases, source->file);
    struct error ignored;
    bool is_read = path && file_read(path, &source->text, &ignored);
    free(path);
    if (!is_read)
        return false;
    struct lines lines = lines_over(buffer_bytes(&source->text));
    for (struct bytes text; lines_next_raw(&lines, &text);)
        array_push(&source->lines, (struct source_line){(uint32_t)lines.number, .text = text});
    return true;
}

static void load(struct source *source, struct tallies *tallies, const char *file) {
    source->file = file;
    source->lines.count = 0;
    bool is_read = read_lines(source, tallies->run);
    size_t length = source->lines.count;
    const struct view *view = tallies_view(tallies, VIEW_LINE);
    for (uint32_t row = 1; row < view->rows.count; row++) {
        const struct place *line = &view->rows.items[row];
        if (!lies_in(line, file))
            continue;
        const char *text = is_read ? "<beyond the end of the file>" : line->name;
        if (line->line <= length)
            source->lines.items[line->line - 1].row = row;
        else
            array_push(&source->lines,
                       (struct source_line){line->line, row, bytes_of_string(text)});
    }
    if (source->lines.count > length)
        array_sort(&source->lines, compare_numbers);
    source->note = !is_read                       ? " (not found)"
                   : source->lines.count > length ? " (changed since the build)"
                                                  : "";
}

/* Of a function, or of a file if `function` is 0. NULL if no line has cost. */
static const struct place *costliest_line(struct tallies *tallies, const struct place *place) {
    const struct view *view = tallies_view(tallies, VIEW_LINE);
    enum summary_part part = place->function ? SUMMARY_INCLUSIVE : SUMMARY_EXCLUSIVE;
    const struct place *costliest = NULL;
    double greatest = 0;
    for (uint32_t row = 1; row < view->rows.count; row++) {
        const struct place *line = &view->rows.items[row];
        if ((place->function && line->function != place->function) || !lies_in(line, place->file))
            continue;
        double cost = fabs(tallies_value(tallies, VIEW_LINE, row, part));
        if (cost > greatest) {
            greatest = cost;
            costliest = line;
        }
    }
    return costliest;
}

bool source_show(struct source *source, struct tallies *tallies, enum view_kind kind,
                 const struct place *place) {
    if (!*place->file)
        return false;
    bool is_at_line = place->is_loop || kind == VIEW_LINE || kind == VIEW_CALL ||
                      (kind == VIEW_CALLERS && place->depth > 0);
    const struct place *costliest = is_at_line ? NULL : costliest_line(tallies, place);
    uint32_t number = costliest ? costliest->line : place->line;
    if (!source->file || strcmp(source->file, place->file) != 0)
        load(source, tallies, place->file);
    size_t position = 0;
    while (position + 1 < source->lines.count && source->lines.items[position].number < number)
        position++;
    /* The cursor comes to the middle, but a loop's cost lies below its first line. */
    source->cursor = (struct list_cursor){position, .top = place->is_loop ? position : SIZE_MAX};
    return source->lines.count > 0;
}

static uint32_t row_with_cost(struct tallies *tallies, const struct source_line *line) {
    return line->row && tallies_has_cost(tallies, VIEW_LINE, line->row) ? line->row : 0;
}

bool source_find_cost(struct source *source, struct tallies *tallies, int direction) {
    size_t step = (size_t)direction; /* going up, it wraps round to a size beyond the end */
    for (size_t i = source->cursor.position + step; i < source->lines.count; i += step) {
        if (row_with_cost(tallies, &source->lines.items[i])) {
            source->cursor.position = i;
            return true;
        }
    }
    return false;
}

static void print_titles(const struct source *source, const struct figure_columns *columns) {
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
                       bool is_marked) {
    struct printer *printer = columns->printer;
    struct buffer text = {0};
    figures_print(columns, row_with_cost(columns->tallies, line));
    buffer_add_decimal(&text, line->number);
    print_flush_right(printer, &text, NUMBER_WIDTH, is_marked ? STYLE_BOLD : STYLE_FAINT);
    printer_put(printer, STYLE_BOLD, is_marked ? "> " : "  ");
    buffer_add_source_line(&text, line->text);
    printer_put(printer, is_marked ? STYLE_BOLD : STYLE_PLAIN, buffer_text(&text));
    printer_end_line(printer);
    array_free(&text);
}

static double greatest_own_cost(const struct source *source, struct tallies *tallies) {
    double greatest = 0;
    for (size_t i = 0; i < source->lines.count; i++) {
        uint32_t row = source->lines.items[i].row;
        if (row)
            greatest =
                fmax(greatest, fabs(tallies_value(tallies, VIEW_LINE, row, SUMMARY_EXCLUSIVE)));
    }
    return greatest;
}

void source_draw(struct source *source, struct tallies *tallies, struct printer *printer,
                 struct area area, bool has_focus) {
    printer->width = area.width;
    struct figure_columns columns = figures_lay_out(printer, tallies, VIEW_LINE, SUMMARY_EXCLUSIVE);
    columns.longest_bar = greatest_own_cost(source, tallies);
    print_titles(source, &columns);
    terminal_paint_printed(area_take_top(&area, 1), printer, PAINT_PLAIN);
    size_t shown = cursor_scroll(&source->cursor, source->lines.count, area.height);
    for (size_t i = source->cursor.top; i < source->cursor.top + shown; i++) {
        bool is_selected = i == source->cursor.position;
        print_line(&source->lines.items[i], &columns, is_selected && !has_focus);
        terminal_paint_printed(area_take_top(&area, 1), printer,
                               is_selected && has_focus ? PAINT_REVERSED : PAINT_PLAIN);
    }
}

void source_free(struct source *source) {
    array_free(&source->text);
    array_free(&source->lines);
}
