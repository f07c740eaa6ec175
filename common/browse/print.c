#include "browse/print.h"

#include "browse/terminal.h"
#include "report/label.h"

#include <math.h>

enum {
    LEAST_LABEL = 8,
    FUNCTION_COLUMNS = 68, /* after which a label's detail starts, if there is room */
    FILE_COLUMNS = 30,
};

void print_flush_right(struct printer *printer, struct buffer *text, size_t width,
                       enum style style) {
    printer_put_blanks(printer, MAX(width, text->count) - text->count);
    printer_put(printer, style, buffer_text(text));
    text->count = 0;
}

size_t printed_lines(const struct printer *printer) {
    size_t count = 0;
    for (size_t i = 0; i < printer->output.pending.count; i++)
        count += printer->output.pending.items[i] == '\n';
    return count;
}

void print_bar(struct printer *printer, double share, size_t width) {
    struct buffer bar = {0};
    printer_add_bar(printer, &bar, fmin(fmax(share, 0), 1), width);
    printer_put(printer, STYLE_CYAN, buffer_text(&bar));
    printer_put_blanks(printer, width - printer_text_width(printer, buffer_text(&bar)));
    array_free(&bar);
}

void print_label(struct printer *printer, enum label label, const struct place *place,
                 size_t indent, size_t room) {
    struct label_text text = {0};
    room = MAX(room, indent + LEAST_LABEL);
    label_make(&text, printer, label, place);
    bool is_function = label == LABEL_FUNCTION || label == LABEL_CALLER;
    while (!is_function && label_name_width(&text, printer) < MIN(FILE_COLUMNS, room * 2 / 5))
        buffer_add_u8(&text.name, ' ');
    label_fit(&text, printer, label, room - indent);
    size_t used = indent + label_name_width(&text, printer);
    size_t detail = printer_text_width(printer, buffer_text(&text.detail));
    size_t start = is_function ? MIN(MAX(room, detail) - detail, FUNCTION_COLUMNS) : 0;
    printer_put(printer, STYLE_PLAIN, buffer_text(&text.name));
    printer_put(printer, STYLE_FAINT, text.note);
    printer_put_blanks(printer, MAX(start, used + 2) - used);
    printer_put(printer, STYLE_FAINT, buffer_text(&text.detail));
    label_free(&text);
}

enum {
    MARGIN = 2 /* lines that stay in sight beyond the position */
};

bool cursor_move(struct list_cursor *cursor, int key, size_t count) {
    size_t last = count ? count - 1 : 0;
    size_t page = MAX(cursor->height, 2) - 1;
    size_t step = key == PRESSED_PAGE_UP || key == PRESSED_PAGE_DOWN ? page : 1;
    if (key == PRESSED_UP || key == PRESSED_PAGE_UP)
        cursor->position -= MIN(cursor->position, step);
    else if (key == PRESSED_DOWN || key == PRESSED_PAGE_DOWN)
        cursor->position = MIN(cursor->position + step, last);
    else if (key == PRESSED_HOME || key == PRESSED_END)
        cursor->position = key == PRESSED_HOME ? 0 : last;
    else
        return false;
    if (key == PRESSED_PAGE_UP)
        cursor->top -= MIN(cursor->top, page);
    else if (key == PRESSED_PAGE_DOWN)
        cursor->top += page;
    return true;
}

size_t cursor_scroll(struct list_cursor *cursor, size_t count, size_t height) {
    cursor->height = height;
    if (count == 0 || height == 0)
        return 0;
    size_t position = MIN(cursor->position, count - 1);
    size_t margin = MIN(MARGIN, (height - 1) / 2);
    size_t top = cursor->top;
    if (position + 1 < top || position > top + height) /* after a jump, it comes to the middle */
        top = position - MIN(position, height / 2);
    top = MIN(top, position - MIN(position, margin));
    top = MAX(top + height, position + margin + 1) - height;
    cursor->position = position;
    cursor->top = MIN(top, count - MIN(count, height));
    return MIN(count, height);
}
