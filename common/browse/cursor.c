#include "browse/cursor.h"

#include "browse/terminal.h"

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
