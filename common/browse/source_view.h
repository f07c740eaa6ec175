/* A source file with the cost of each line. If the file cannot be found, only the lines with cost
 * are listed. A zeroed struct is ready; it owns its parts. */
#ifndef BROWSE_SOURCE_VIEW_H
#define BROWSE_SOURCE_VIEW_H

#include "browse/print.h"
#include "browse/tallies.h"
#include "browse/terminal.h"

struct source_line {
    uint32_t number;
    uint32_t row; /* in the view of lines, or 0 */
    struct bytes text;
};

struct source_view {
    const char *file; /* as the run names it; NULL if none is shown */
    const char *note; /* on what is wrong with it, or "" */
    struct buffer text;
    ARRAY(struct source_line) lines;
    struct list_cursor cursor;
    size_t shift; /* columns of the text that lie to the left of the screen */
};

/* Goes to a place: its line, or for a function or a file its costliest line. False if it has no
 * source. */
bool source_view_show(struct source_view *source, struct tallies *tallies, enum view_kind kind,
                      const struct place *place);

/* Only its file and line are set. */
struct place source_view_selected_line(const struct source_view *source);

/* Goes to the next line with cost below (1) or above (-1). False if there is none. */
bool source_view_find_cost(struct source_view *source, struct tallies *tallies, int direction);

/* With titles. The cursor's line is reversed if `has_focus`, and otherwise only marked; a pane also
 * leaves out the indentation that its lines share. */
void source_view_draw(struct source_view *source, struct tallies *tallies, struct printer *printer,
                      struct area area, bool has_focus);

void source_view_free(struct source_view *source);

#endif
