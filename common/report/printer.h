/* Where a report goes and what that place can show. A printer owns its output and must not move.
 * After a failed write it discards what it is given, and printer_close() reports the failure. */
#ifndef REPORT_PRINTER_H
#define REPORT_PRINTER_H

#include "base/number.h"
#include "base/options.h"
#include "base/output.h"

#include <locale.h>

struct print_options {
    const char *path;
    bool is_csv, is_json, is_wide;
};

#define PRINT_FLAGS(options)                                                                       \
    {'w', "wide", NULL, FLAG_SWITCH, &(options)->is_wide, "shorten no name"},                      \
        {0, "csv", NULL, FLAG_SWITCH, &(options)->is_csv, "write CSV, at full precision"},         \
        {0, "json", NULL, FLAG_SWITCH, &(options)->is_json, "write JSON, at full precision"}, {    \
        'o', "output", "FILE", FLAG_TEXT, &(options)->path,                                        \
            "write to FILE, not to standard output"                                                \
    }

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_FAINT,
    STYLE_RED,
    STYLE_YELLOW,
    STYLE_GREEN,
    STYLE_CYAN,
};

struct table;

struct printer {
    struct print_options options;
    struct output output;
    size_t width; /* 0 if lines may be of any length */
    size_t height;
    bool has_bars, has_colour, has_unicode;
    locale_t utf8;

    /* How costs are written as text. */
    double factor;
    unsigned decimals, mean_decimals;
    const char *unit; /* " s" or "" */

    bool keeps_text; /* in output.pending, for a caller that shows it in its own way */
    void (*draw_table)(struct printer *printer, const struct table *table); /* likewise; or NULL */
    bool has_failed;
    struct error failure;
};

bool printer_open(struct printer *printer, const struct print_options *options,
                  struct error *error);
bool printer_close(struct printer *printer, struct error *error);

/* Times are written in seconds, with decimals to suit the total. `seconds` is 0 for no time. */
void printer_set_scale(struct printer *printer, double seconds, double total, bool is_whole);

/* These append to any buffer. NaN gives "-". */
void printer_add_cost(const struct printer *printer, struct buffer *text, double cost);
void printer_add_mean(const struct printer *printer, struct buffer *text, double mean);
void buffer_add_rounded(struct buffer *text, double number, unsigned decimals);
void buffer_add_percent(struct buffer *text, double percent);
void buffer_add_counted(struct buffer *text, size_t count, const char *noun); /* "2 ranks" */

/* `share` is the part of the width to be filled, from 0 to 1. */
void printer_add_bar(const struct printer *printer, struct buffer *text, double share,
                     size_t width);

/* Appends a line of a source file as valid text, with blanks for its tabs. */
void buffer_add_source_line(struct buffer *text, struct bytes line);

/* The columns that valid text takes on a terminal. */
size_t printer_text_width(const struct printer *printer, const char *text);

/* Replaces the middle of the text, or its end, by ".." if it is wider than `width`. */
void printer_cut_middle(const struct printer *printer, struct buffer *text, size_t width);
void printer_cut_end(const struct printer *printer, struct buffer *text, size_t width);

/* Control characters in `text` are replaced. */
void printer_put(struct printer *printer, enum style style, const char *text);
void printer_put_blanks(struct printer *printer, size_t count);
void printer_end_line(struct printer *printer);

/* A whole line, cut to the width. Leaves `text` empty. */
void printer_put_line(struct printer *printer, enum style style, struct buffer *text);

/* The same on as many lines as it takes, which it counts. All but the first are indented. */
size_t printer_put_wrapped(struct printer *printer, enum style style, struct buffer *text);

/* The same, but that the last line stays in `text`, to be continued. */
size_t printer_put_full_lines(struct printer *printer, enum style style, struct buffer *text);

/* Call now and then after appending to output.pending directly. */
void printer_drain(struct printer *printer);

#endif
