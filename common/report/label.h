/* The words that end a row of text, fitted to the room that the figures leave. The caller owns the
 * buffers, and reuses them from row to row. */
#ifndef REPORT_LABEL_H
#define REPORT_LABEL_H

#include "report/table.h"

struct label_text {
    struct buffer name, detail;
    size_t place_length; /* of the detail, before the library call that may end it */
    const char *note;    /* follows the name: " (inlined)", " [I]" where room is short, or "" */
};

/* The label with no limit but that on the length of C++ names. */
void label_make(struct label_text *text, const struct printer *printer, enum label label,
                const struct place *place);

/* Shortens the parts until they, and two blanks before any detail, take at most `room` columns. */
void label_fit(struct label_text *text, const struct printer *printer, enum label label,
               size_t room);

/* With the note. */
size_t label_name_width(struct label_text *text, const struct printer *printer);

void label_free(struct label_text *text);

/* The branches of a tree whose rows come in order. An only child stands directly below its parent,
 * so that long chains of calls stay narrow; but every caller is indented. */
struct branches {
    ARRAY(uint8_t) kinds; /* by row */
    ARRAY(uint32_t) open; /* the rows above the current one that have siblings */
    struct buffer text;
};

void branches_init(struct branches *branches, const struct table *table);
void branches_free(struct branches *branches);

/* What precedes a row's label. Call it for the rows in order, from 0, as often as you like. */
const char *branches_next(struct branches *branches, const struct table *table, size_t row,
                          const struct printer *printer);

#endif
