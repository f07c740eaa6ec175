/* Tables for people: aligned, and fitted to the terminal. */
#include "report/table.h"

#include "base/number.h"
#include "base/text.h"
#include "report/label.h"

#include <math.h>

enum {
    NARROW_BAR = 5,
    WIDE_BAR = 12,
    NARROW_SCREEN = 70,
    WIDE_SCREEN = 110,
    MOST_ALIGNED_NAME = 72,
    MOST_TEXT = 40,
};

struct table_layout {
    const struct table *table;
    struct printer *printer;
    size_t *widths; /* by column; 0 leaves it out */
    size_t name_width, detail_width;
    double longest_bar;
    size_t room; /* for labels */
    struct branches branches;
    struct label_text label;
    struct buffer cell;
};

static bool is_bar(const struct column *column) {
    return column->type == CELL_BAR || column->type == CELL_CHANGE_BAR;
}

static double number_at(const struct table_layout *layout, size_t row,
                        const struct column *column) {
    return *(const double *)column_cell(layout->table, column, row);
}

/* A bar's length is in proportion to the longest of its table. */
static void add_bar(struct table_layout *layout, double percent, size_t width) {
    printer_add_bar(layout->printer, &layout->cell, fabs(percent) / layout->longest_bar, width);
}

const char *table_format_cell(const struct table *table, const struct column *column, size_t row,
                              const struct printer *printer, struct buffer *text) {
    const void *cell = column_cell(table, column, row);
    text->count = 0;
    bool is_change = column->type == CELL_COST_CHANGE || column->type == CELL_PERCENT_CHANGE;
    if (is_change && *(const double *)cell > 0)
        buffer_add_u8(text, '+');
    if (column->type == CELL_TEXT) {
        buffer_add_printable(text, *(const char *const *)cell);
        if (printer->width)
            printer_cut_middle(printer, text, MOST_TEXT);
    } else if (column->type == CELL_COUNT) {
        double count = *(const double *)cell;
        buffer_add_rounded(text, count, count == floor(count) ? 0 : decimals_for(count));
    } else if (column->type == CELL_COST || column->type == CELL_COST_CHANGE) {
        printer_add_cost(printer, text, *(const double *)cell);
    } else if (column->type == CELL_NUMBER) {
        buffer_add_rounded(text, *(const double *)cell, column->decimals);
    } else if (column->type == CELL_MEAN) {
        printer_add_mean(printer, text, *(const double *)cell);
    } else if (isinf(*(const double *)cell)) {
        text->count = 0;
        buffer_add_text(text, "new");
    } else {
        buffer_add_percent(text, *(const double *)cell);
    }
    const char *result = buffer_text(text);
    return result + (is_change && result[0] == '+' && !strpbrk(result, "123456789"));
}

static const char *format_cell(struct table_layout *layout, size_t row, size_t position) {
    const struct column *column = &layout->table->columns.items[position];
    if (!is_bar(column))
        return table_format_cell(layout->table, column, row, layout->printer, &layout->cell);
    layout->cell.count = 0;
    add_bar(layout, number_at(layout, row, column), layout->widths[position]);
    return buffer_text(&layout->cell);
}

static void measure_column(struct table_layout *layout, size_t position) {
    const struct printer *printer = layout->printer;
    const struct column *column = &layout->table->columns.items[position];
    size_t *width = &layout->widths[position];
    bool has_content = false;
    *width = column->type == CELL_COST      ? layout->table->least_cost_width
             : column->type == CELL_PERCENT ? strlen("99.9%")
                                            : 0;
    for (size_t row = 0; row < layout->table->count; row++) {
        if (is_bar(column)) {
            layout->longest_bar = fmax(layout->longest_bar, fabs(number_at(layout, row, column)));
            has_content = printer->has_bars && layout->longest_bar > 0;
            *width = printer->width && printer->width < WIDE_SCREEN ? NARROW_BAR : WIDE_BAR;
        } else {
            const char *text = format_cell(layout, row, position);
            size_t needed = printer_text_width(printer, text);
            *width = MAX(*width, needed);
            has_content |= *text && strcmp(text, "-") != 0;
        }
    }
    *width = has_content ? MAX(*width, strlen(column->title)) : 0;
}

static const char *make_label(struct table_layout *layout, size_t row) {
    label_make(&layout->label, layout->printer, layout->table->label,
               table_cell(layout->table, row, 0));
    return branches_next(&layout->branches, layout->table, row, layout->printer);
}

static void measure_labels(struct table_layout *layout) {
    const struct printer *printer = layout->printer;
    for (size_t row = 0; row < layout->table->count; row++) {
        size_t name = printer_text_width(printer, make_label(layout, row));
        name += label_name_width(&layout->label, printer);
        size_t detail = printer_text_width(printer, buffer_text(&layout->label.detail));
        layout->name_width =
            MAX(layout->name_width, printer->width ? name : MIN(name, MOST_ALIGNED_NAME));
        layout->detail_width = MAX(layout->detail_width, detail);
    }
}

/* A percentage or a bar belongs to the column before it. */
static size_t gap_before(const struct table_layout *layout, size_t position) {
    const struct column *column = &layout->table->columns.items[position];
    return position == 0 ? 0 : *column->title ? 2 : 1;
}

static size_t figures_width(const struct table_layout *layout) {
    size_t width = 0;
    for (size_t i = 0; i < layout->table->columns.count; i++)
        width += layout->widths[i] ? gap_before(layout, i) + layout->widths[i] : 0;
    return width + (layout->table->label == LABEL_NONE ? 0 : 2);
}

static void fit_to_screen(struct table_layout *layout) {
    size_t screen = layout->printer->width;
    bool has_labels = layout->table->label != LABEL_NONE;
    for (size_t i = layout->table->columns.count; i-- > 0;) {
        const struct column *column = &layout->table->columns.items[i];
        bool is_crowded = has_labels ? screen < WIDE_SCREEN : figures_width(layout) > screen;
        if ((column->is_optional && is_crowded) || (is_bar(column) && screen < NARROW_SCREEN))
            layout->widths[i] = 0;
    }
    layout->room = MAX(screen, figures_width(layout) + screen / 4) - figures_width(layout);
}

static enum style style_of(const struct table_layout *layout, size_t row,
                           const struct column *column) {
    if (column->type == CELL_BAR)
        return STYLE_CYAN;
    if (column->type == CELL_PERCENT) {
        double percent = number_at(layout, row, column);
        return layout->table->is_tree || percent < 5 ? STYLE_PLAIN : STYLE_BOLD;
    }
    if (column->type < CELL_COST_CHANGE)
        return STYLE_PLAIN;
    double change = number_at(layout, row, column);
    return change > 0 ? STYLE_RED : change < 0 ? STYLE_GREEN : STYLE_PLAIN;
}

static void put_cell(struct table_layout *layout, size_t position, enum style style,
                     const char *text) {
    const struct column *column = &layout->table->columns.items[position];
    bool is_left = column->type == CELL_TEXT || is_bar(column);
    size_t blanks = layout->widths[position] - printer_text_width(layout->printer, text);
    printer_put_blanks(layout->printer, gap_before(layout, position) + (is_left ? 0 : blanks));
    printer_put(layout->printer, style, text);
    printer_put_blanks(layout->printer, is_left ? blanks : 0);
}

/* Where details start, so that they line up unless a name or a detail is too long for that. */
static size_t detail_column(const struct table_layout *layout) {
    size_t column = layout->name_width + 2;
    if (!layout->printer->width || column + layout->detail_width <= layout->room)
        return column;
    size_t for_longest = MAX(layout->room, layout->detail_width) - layout->detail_width;
    return MIN(column, MAX(for_longest, layout->room / 2));
}

static void put_label(struct table_layout *layout, size_t row) {
    struct printer *printer = layout->printer;
    struct label_text *label = &layout->label;
    const char *branches = make_label(layout, row);
    size_t used = printer_text_width(printer, branches);
    size_t start = detail_column(layout);
    if (printer->width) {
        size_t unpadded = used + label_name_width(label, printer) + 2;
        size_t padding =
            layout->table->label == LABEL_FUNCTION ? 0 : MAX(start, unpadded) - unpadded;
        size_t taken = used + padding;
        label_fit(label, printer, layout->table->label, MAX(layout->room, taken + 8) - taken);
        size_t detail = printer_text_width(printer, buffer_text(&label->detail));
        start = MIN(start, MAX(layout->room, detail) - detail);
    }
    printer_put_blanks(printer, 2);
    printer_put(printer, STYLE_FAINT, branches);
    printer_put(printer, STYLE_PLAIN, buffer_text(&label->name));
    printer_put(printer, STYLE_FAINT, label->note);
    used += label_name_width(label, printer) + 2;
    printer_put_blanks(printer, 2 + MAX(start, used) - used);
    printer_put(printer, STYLE_FAINT, buffer_text(&label->detail));
}

static void put_titles(struct table_layout *layout) {
    const struct table *table = layout->table;
    for (size_t i = 0; i < table->columns.count; i++) {
        if (layout->widths[i])
            put_cell(layout, i, STYLE_BOLD, table->columns.items[i].title);
    }
    layout->cell.count = 0;
    buffer_add_text(&layout->cell, table->label == LABEL_NONE ? "" : table->label_title);
    if (layout->printer->width)
        printer_cut_end(layout->printer, &layout->cell, layout->room);
    printer_put_blanks(layout->printer, 2);
    printer_put(layout->printer, STYLE_BOLD, buffer_text(&layout->cell));
    printer_end_line(layout->printer);
}

static void print_aligned(const struct table *table, struct printer *printer) {
    struct table_layout layout = {table, printer, .longest_bar = table->least_bar,
                                  .widths = allocate(table->columns.count, sizeof(size_t))};
    branches_init(&layout.branches, table);
    for (size_t i = 0; i < table->columns.count; i++)
        measure_column(&layout, i);
    measure_labels(&layout);
    if (printer->width)
        fit_to_screen(&layout);
    if (table->count)
        put_titles(&layout);
    for (size_t row = 0; row < table->count; row++) {
        for (size_t i = 0; i < table->columns.count; i++) {
            if (layout.widths[i])
                put_cell(&layout, i, style_of(&layout, row, &table->columns.items[i]),
                         format_cell(&layout, row, i));
        }
        if (table->label != LABEL_NONE)
            put_label(&layout, row);
        printer_end_line(printer);
    }
    free(layout.widths);
    branches_free(&layout.branches);
    label_free(&layout.label);
    array_free(&layout.cell);
}

void table_print_text(struct table *table, struct printer *printer) {
    if (printer->draw_table)
        printer->draw_table(printer, table);
    else
        print_aligned(table, printer);
    table_free(table);
}
