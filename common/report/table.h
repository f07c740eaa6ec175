/* Writes a table as aligned text, Markdown, CSV or JSON. */
#ifndef REPORT_TABLE_H
#define REPORT_TABLE_H

#include "analysis/table.h"
#include "base/json_writer.h"
#include "report/printer.h"

/* Appends text as a code span of Markdown, in which nothing has a meaning. */
void buffer_add_code_span(struct buffer *markdown, const char *text);

/* Replaces `text` by a cell that is no bar, as text shows it. The result lies in that buffer. */
const char *table_format_cell(const struct table *table, const struct column *column, size_t row,
                              const struct printer *printer, struct buffer *text);

/* Each frees the table. JSON is an array of objects, as the member `key`. */
void table_print_text(struct table *table, struct printer *printer);
void table_print_markdown(struct table *table, struct printer *printer);
void table_print_csv(struct table *table, struct printer *printer);
void table_print_json(struct table *table, struct printer *printer, struct json_writer *json,
                      const char *key);

/* Their parts, for rows that come in batches. These do not free the table. */
void table_print_csv_titles(const struct table *table, struct printer *printer);
void table_print_csv_rows(const struct table *table, struct printer *printer);
void table_print_json_rows(const struct table *table, struct printer *printer,
                           struct json_writer *json);

#endif
