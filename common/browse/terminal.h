/* The full screen and the keyboard; all use of ncurses is behind this. What is painted is text that
 * a printer has made, with its codes for styles. A process has one terminal. */
#ifndef BROWSE_TERMINAL_H
#define BROWSE_TERMINAL_H

#include "report/printer.h"

/* Any other key is its byte. */
enum key {
    PRESSED_UP = 256,
    PRESSED_DOWN,
    PRESSED_LEFT,
    PRESSED_RIGHT,
    PRESSED_PAGE_UP,
    PRESSED_PAGE_DOWN,
    PRESSED_HOME,
    PRESSED_END,
    PRESSED_ENTER,
    PRESSED_BACKSPACE,
    PRESSED_ESCAPE,
    PRESSED_OTHER, /* or the size has changed */
    PRESSED_HANGUP,
};

struct area {
    size_t top, left, height, width;
};

enum paint {
    PAINT_PLAIN,
    PAINT_REVERSED, /* whole lines, as for the selection */
    PAINT_SOLID,    /* coloured letters stand on blocks of their colour */
};

/* Whether terminal_open() will work. It changes nothing on the screen. */
bool terminal_check(struct error *error);

/* Takes the screen until terminal_close(), exit or a signal that ends the process. It borrows the
 * printer, which says whether there is Unicode. */
bool terminal_open(const struct printer *printer, struct error *error);
void terminal_close(void);

/* Begins a frame, and gives the whole screen. terminal_show() ends it. */
struct area terminal_erase(void);
void terminal_show(void);

/* Paints the lines of the text that fit. */
void terminal_paint(struct area area, const char *text, enum paint paint);

/* The same for what a printer has kept, which is then dropped. */
static inline void terminal_paint_printed(struct area area, struct printer *printer,
                                          enum paint paint) {
    terminal_paint(area, buffer_text(&printer->output.pending), paint);
    printer->output.pending.count = 0;
}

/* Puts a letter that stands out from all else. */
void terminal_mark(size_t row, size_t column, char letter);

/* While the screen is taken, standard error is held back, and written when it is given back. If
 * there has been a new line since the last call, this copies it. */
void terminal_take_message(char *message, size_t size);

int terminal_read_key(void);
bool terminal_has_key(void);

/* Takes lines off the top of an area, and gives them. */
static inline struct area area_take_top(struct area *area, size_t height) {
    struct area top = *area;
    top.height = MIN(height, area->height);
    area->top += top.height;
    area->height -= top.height;
    return top;
}

#endif
