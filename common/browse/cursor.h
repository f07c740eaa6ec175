/* The selected line of a list that scrolls. A zeroed cursor is at the top. */
#ifndef BROWSE_CURSOR_H
#define BROWSE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>

struct list_cursor {
    size_t position;
    size_t top, height; /* of what was last shown */
};

/* False if the key is none that moves. */
bool cursor_move(struct list_cursor *cursor, int key, size_t count);

/* Scrolls so that the position is among `height` lines, and gives how many there are to show. */
size_t cursor_scroll(struct list_cursor *cursor, size_t count, size_t height);

#endif
