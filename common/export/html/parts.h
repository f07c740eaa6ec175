/* The parts of a run's page. Each adds members to the page's data, and borrows all that it is
 * given. ../page/data.js describes them. */
#ifndef EXPORT_HTML_PARTS_H
#define EXPORT_HTML_PARTS_H

#include "export/html/sheet.h"

/* "metrics": each column with its overview. */
bool html_put_metrics(struct web_page *page, const struct columns *columns, struct error *error);

/* "functions" and "loops", each with their callers. */
bool html_put_tables(struct web_page *page, struct columns *columns, struct error *error);

/* "bins": the own cost of each stack by rank. They take the room that is left, so put them last. */
bool html_put_bins(struct web_page *page, const struct sheet *stacks, struct error *error);

/* "timeline", or else "whyNoTimeline". */
void html_put_timeline(struct web_page *page, const struct run *run);

/* "lines" and "sources". */
void html_put_sources(struct web_page *page, struct columns *columns);

#endif
