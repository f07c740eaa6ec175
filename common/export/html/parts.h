/* The parts of a run's page. Each adds members to the page's data, and borrows all that it is
 * given. ../page/data.js describes them. */
#ifndef EXPORT_HTML_PARTS_H
#define EXPORT_HTML_PARTS_H

#include "analysis/timeline/trace_pass.h"
#include "export/export.h"
#include "export/html/sheet.h"

/* The sheets whose spread over the ranks is shown. */
enum {
    SHEET_FUNCTIONS,
    SHEET_LOOPS,
    SHEET_STACKS,
    SHEETS,
};

/* "metrics": each column, the first ones with their overviews. Their findings are also added to the
 * list. */
bool html_put_metrics(struct web_page *page, struct columns *columns, struct findings *findings,
                      struct error *error);

/* "answers". A question may add to the run, so they come after all that has a view of it. */
void html_put_answers(struct web_page *page, const struct columns *columns,
                      const struct findings *findings, const struct page_request *request);

/* A table of functions, loops or lines. Unless `room` is 0, it has callers that take up to that. */
void html_put_table(struct web_page *page, const char *key, const struct sheet *table,
                    enum view_kind kind, size_t room);

/* "peaks", the greatest rank for each cost of the sheets, and "bins". They need sets of threads,
 * and take the room that is left, so put them late. */
bool html_put_ranks(struct web_page *page, const struct sheet sheets[SHEETS], struct error *error);

/* The traces are read on other threads while the other parts are put. This must not move. */
struct page_timeline {
    struct trace_pass pass;
    struct timeline layers[MOST_TIMELINE_LAYERS];
    bool is_put;
    uint32_t *path_of, *marked_paths; /* by context; and in the order of their marks, until a 0 */
};

/* Reserves the room that it will take. */
void html_start_timeline(struct web_page *page, struct page_timeline *timeline,
                         const struct run *run, unsigned jobs);
void html_free_timeline(struct page_timeline *timeline);

/* "timeline" and "timelinePaths", or else "whyNoTimeline". */
void html_put_timeline(struct web_page *page, struct page_timeline *timeline,
                       const struct sheet *stacks);

/* "messages", if the run has any. */
void html_put_messages(struct web_page *page, const struct run *run);

/* "sources": the text around the lines that the sheet keeps. */
void html_put_sources(struct web_page *page, const struct sheet *lines);

#endif
