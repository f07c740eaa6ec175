/* The parts of a run's page. Each adds members to the page's data, and borrows all that it is
 * given. ../page/data.js describes them. */
#ifndef EXPORT_HTML_PARTS_H
#define EXPORT_HTML_PARTS_H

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

/* "timeline", or else "whyNoTimeline"; and about how much room that will take. */
void html_put_timeline(struct web_page *page, const struct sheet *stacks);
size_t html_timeline_bytes(const struct run *run);

/* "messages", if the run has any. */
void html_put_messages(struct web_page *page, const struct run *run);

/* "sources": the text around the lines that the sheet keeps. */
void html_put_sources(struct web_page *page, const struct sheet *lines);

#endif
