/* What the pages of the browser share; private to this folder. A page draws by printing into the
 * browser's printer, as hpc-report would, and painting that text onto an area of the screen. */
#ifndef BROWSE_BROWSER_H
#define BROWSE_BROWSER_H

#include "analysis/answer.h"
#include "analysis/timeline/timeline.h"
#include "analysis/usual_questions.h"
#include "base/pattern.h"
#include "base/string_list.h"
#include "browse/selected_row.h"
#include "browse/source_view.h"
#include "browse/terminal.h"

struct browser;

struct browser_page {
    const char *title;
    /* For the bottom line, most needed first: "KEY meaning", parted by two blanks. */
    const char *keys;
    void (*enter)(struct browser *browser); /* takes up the selection; may be NULL */
    void (*draw)(struct browser *browser, struct area area);
    bool (*press)(struct browser *browser, int key); /* false if the key means nothing here */
    /* Goes to a match: the first (0), the next (1) or the previous (-1). May be NULL. */
    void (*search)(struct browser *browser, int direction);
};

extern const struct browser_page summary_page, tree_page, callers_page, flat_page, ranks_page;
extern const struct browser_page timeline_page, questions_page, source_page, help_page, answer_page,
    metrics_page;

enum pane {
    PANE_SOURCE,
    PANE_RANKS,
    PANE_NONE,
};

/* Where the user was before a zoom or a jump. */
struct history_step {
    const struct browser_page *page;
    enum view_kind flat_kind;
    size_t zoom_count;
    struct view_request callers;
    uint32_t row;      /* selected in that page's outline */
    struct place line; /* under the cursor, if that page is the source */
    double from, to;   /* the timeline's window */
};

struct summary_line {
    enum section section; /* or SECTIONS for a finding */
    size_t position;      /* among its rows, or the findings */
    bool is_selectable;
};

struct summary_state {
    struct metric_costs costs;
    struct overview overview;
    struct buffer text;
    ARRAY(struct summary_line) lines;
    struct list_cursor cursor;
};

struct ranks_state {
    struct query query;
    bool is_in_order; /* of ranks, and not by cost */
    struct result result;
    uint64_t version; /* of the tallies that the result is for; 0 if there is none */
    struct buffer text;
    size_t text_width; /* that the table was printed for */
    struct list_cursor cursor;
};

struct timeline_state {
    struct timeline_request request;
    struct timeline timeline;
    uint64_t version; /* as for the ranks */
    bool shows_every_lane;
    bool has_moved;   /* since the page was entered */
    struct area area; /* that it was made for */
    struct list_cursor cursor;
    double time; /* under the cursor; NaN at first */
};

struct answer_state {
    struct usual_questions questions;
    struct list_cursor chosen_question, chosen_metric;
    struct buffer text; /* of the last answer */
    size_t count;       /* of its lines */
    struct list_cursor cursor;
};

struct browser {
    const struct run *run;
    struct answer_request asking;       /* all but the question */
    const struct string_list *warnings; /* from loading it */
    struct printer printer;
    struct buffer line; /* empty between uses */
    struct tallies tallies;
    struct run_totals totals;

    const struct browser_page *page;
    ARRAY(struct history_step) history;
    struct selection selection;
    enum pane pane;
    char message[512]; /* unless empty, replaces the bottom line until the next key */

    struct buffer search_text;
    struct pattern pattern;
    bool is_typing, has_pattern;
    ARRAY(uint8_t) function_matches; /* by function: 0 if untried, else 1 + whether it matches */

    struct outline outlines[VIEW_KINDS];
    enum view_kind flat_kind;
    struct source_view source;
    struct summary_state summary;
    struct ranks_state ranks;
    struct timeline_state timeline;
    struct answer_state answer;
    struct list_cursor help_cursor;
};

/* Prints browser->line and paints it on the top line of the area, which loses that line. */
void browser_paint_line(struct browser *browser, struct area *area, enum style style);

/* The same on as many lines as it takes. */
void browser_paint_wrapped(struct browser *browser, struct area area, enum style style);

/* Paints as many of the text's `count` lines as fit, with the cursor's reversed. */
void browser_paint_list(struct area area, const char *text, size_t count,
                        struct list_cursor *cursor);

/* Takes the pane's part from a page's area, and draws the line between them. */
struct area browser_split(struct browser *browser, struct area *area);

/* A pane can take long, so it is left empty while keys are waiting. */
bool browser_reaches_pane(void);

void browser_say(struct browser *browser, const char *format, ...) PRINTF_LIKE(2);
void browser_go(struct browser *browser, const struct browser_page *page);

/* Notes where the user is, for the key that goes back. */
void browser_remember(struct browser *browser);
void browser_go_back(struct browser *browser);

void browser_set_metric(struct browser *browser, uint32_t metric);

/* Starts afresh with this metric after the run has changed, as it does by the blame. */
void browser_follow_run(struct browser *browser, uint32_t metric);

/* Shows the answer for the present metric, or says why there is none. */
void browser_ask(struct browser *browser, struct question question);

/* That of the present page, or NULL. */
struct outline *browser_outline(struct browser *browser);

/* Zooms in on the outline's selected row. */
void browser_zoom(struct browser *browser, struct outline *outline);

/* Makes the summary for the present metric. */
bool summary_make(struct browser *browser, struct error *error);
void summary_free(struct summary_state *summary);
void ranks_free(struct ranks_state *ranks);

/* False, with the reason in browser->line, if the run has no cost by rank. */
bool ranks_are_known(struct browser *browser);

/* Makes the table of ranks if it is out of date, and says whether it was. */
bool ranks_update(struct browser *browser);

#endif
