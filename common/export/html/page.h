/* The page while it is written: the data, which ../page/data.js describes, and then the template
 * around it. Texts and places are listed once, and are referred to by their position. A page
 * owns its parts and must not move. */
#ifndef EXPORT_HTML_PAGE_H
#define EXPORT_HTML_PAGE_H

#include "analysis/place.h"
#include "base/id_map.h"
#include "base/json_writer.h"
#include "base/names.h"
#include "base/output.h"
#include "metric/metric.h"

struct web_page {
    struct json_writer json; /* within the data's object */
    struct buffer data;
    size_t reserved; /* bytes for a part that is put later */

    struct names texts;
    size_t text_bytes;
    ARRAY(uint32_t) places;    /* their fields, one place after the other */
    struct id_map field_chain; /* numbers each distinct run of a place's first fields */
    struct id_map place_numbers;
    struct buffer scratch;
};

void page_init(struct web_page *page);

/* Ends the data and writes the whole page. */
bool page_write(struct web_page *page, struct output *output, struct error *error);
void page_free(struct web_page *page);

/* The bytes that may still be added, if the page is to stay small enough to send. */
size_t page_room(const struct web_page *page);

/* Each of these puts one value, with `key` as in base/json_writer.h. */
void page_put_text(struct web_page *page, const char *key, const char *text);
void page_put_place(struct web_page *page, const char *key, const struct place *place);
void page_put_cost(struct web_page *page, const char *key, double cost);

/* Puts the members that name a metric and its unit. `seconds` is 0 unless it is a time. */
void page_put_metric(struct web_page *page, const struct metric *metric, double seconds);

/* About how many bytes a place takes that the page does not have yet. */
size_t page_place_bytes(const struct place *place);

#endif
