/* Small pieces of text that several pages print. */
#ifndef BROWSE_PRINT_H
#define BROWSE_PRINT_H

#include "report/table.h"

#include <stdbool.h>
#include <stddef.h>

/* Prints the text at the right end of `width` columns, and empties it. */
void print_flush_right(struct printer *printer, struct buffer *text, size_t width,
                       enum style style);

/* The whole lines that the printer has kept. */
size_t printed_lines(const struct printer *printer);

/* Always takes `width` columns. */
void print_bar(struct printer *printer, double share, size_t width);

/* Prints a place's label within `room` columns, of which `indent` have been taken already. */
void print_label(struct printer *printer, enum label label, const struct place *place,
                 size_t indent, size_t room);

/* The selected line of a list that scrolls. A zeroed cursor is at the top. */
struct list_cursor {
    size_t position;
    size_t top, height; /* of what was last shown */
};

/* False if the key is none that moves. */
bool cursor_move(struct list_cursor *cursor, int key, size_t count);

/* Scrolls so that the position is among `height` lines, and gives how many there are to show. */
size_t cursor_scroll(struct list_cursor *cursor, size_t count, size_t height);

#endif
