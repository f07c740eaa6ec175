/* Takes what hpc-report would print into a page: its lines as texts, and its tables cell by cell,
 * with the place of each row. ../page/data.js describes these parts. A page printer borrows the
 * page and must not move. */
#ifndef EXPORT_HTML_PAGE_PRINTER_H
#define EXPORT_HTML_PAGE_PRINTER_H

#include "export/html/columns.h"
#include "export/html/page.h"
#include "report/printer.h"

struct page_printer {
    struct printer printer; /* to be given to a function of report/ */
    struct web_page *page;
    uint32_t column; /* of the page, that has the metric of what is printed */
    bool has_bytes;
    bool is_own_code; /* the caller may set this, so that rows lead to the tables of own code */
};

/* Begins the array of parts as the member `key`. The metric may be NO_METRIC. */
void page_printer_begin(struct page_printer *printer, struct web_page *page, const char *key,
                        const struct columns *columns, uint32_t metric);
void page_printer_end(struct page_printer *printer);

#endif
