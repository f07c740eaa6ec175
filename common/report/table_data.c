/* Tables for programs: CSV, JSON and Markdown. */
#include "report/table.h"

#include "base/number.h"
#include "base/text.h"
#include "report/label.h"

#include <math.h>

static double number_of(const void *cell, enum cell_type type) {
    if (type == CELL_ADDRESS)
        return NAN;
    if (type != CELL_INDEX && type != CELL_LINE)
        return *(const double *)cell;
    uint32_t number = *(const uint32_t *)cell;
    return number || type == CELL_INDEX ? (double)number : NAN;
}

/* A spreadsheet would run a field that starts like a formula; an apostrophe keeps it text. */
static void add_field(struct buffer *line, const char *text) {
    bool is_quoted = strpbrk(text, ",;\"");
    char first = text[strspn(text, " ")];
    size_t start = line->count;
    if (is_quoted)
        buffer_add_u8(line, '"');
    if (first && strchr("=+-@", first))
        buffer_add_u8(line, '\'');
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        buffer_add(line, text, (size_t)(quote + 1 - text));
        buffer_add_u8(line, '"');
    }
    buffer_add_text(line, text);
    if (is_quoted)
        buffer_add_u8(line, '"');
    text_make_printable(buffer_text(line) + start);
}

static void add_csv_cell(struct buffer *line, const void *cell, enum cell_type type) {
    if (type == CELL_TEXT)
        add_field(line, *(const char *const *)cell);
    else if (type == CELL_FLAG)
        buffer_add_text(line, *(const bool *)cell ? "true" : "false");
    else if (type == CELL_ADDRESS && *(const uint64_t *)cell)
        buffer_add_hex(line, *(const uint64_t *)cell);
    else if (isfinite(number_of(cell, type)))
        buffer_add_double(line, number_of(cell, type));
}

void table_print_csv_titles(const struct table *table, struct printer *printer) {
    struct buffer *line = &printer->output.pending;
    for (size_t i = 0; i < table->columns.count; i++) {
        add_field(line, table->columns.items[i].title);
        buffer_add_u8(line, i + 1 < table->columns.count ? ',' : '\n');
    }
}

void table_print_csv_rows(const struct table *table, struct printer *printer) {
    struct buffer *line = &printer->output.pending;
    for (size_t row = 0; row < table->count; row++) {
        for (size_t i = 0; i < table->columns.count; i++) {
            const struct column *column = &table->columns.items[i];
            add_csv_cell(line, column_cell(table, column, row), column->type);
            buffer_add_u8(line, i + 1 < table->columns.count ? ',' : '\n');
        }
        printer_drain(printer);
    }
}

void table_print_csv(struct table *table, struct printer *printer) {
    table_print_csv_titles(table, printer);
    table_print_csv_rows(table, printer);
    table_free(table);
}

static void put_address(struct json_writer *json, const char *key, uint64_t address) {
    struct buffer text = {0};
    buffer_add_hex(&text, address);
    json_put_text(json, key, buffer_text(&text));
    array_free(&text);
}

void table_print_json_rows(const struct table *table, struct printer *printer,
                           struct json_writer *json) {
    for (size_t row = 0; row < table->count; row++) {
        json_begin_object(json, NULL);
        for (size_t i = 0; i < table->columns.count; i++) {
            const struct column *column = &table->columns.items[i];
            const void *cell = column_cell(table, column, row);
            if (column->unit)
                continue;
            if (column->type == CELL_TEXT)
                json_put_text(json, column->title, *(const char *const *)cell);
            else if (column->type == CELL_FLAG)
                json_put_bool(json, column->title, *(const bool *)cell);
            else if (column->type == CELL_ADDRESS && *(const uint64_t *)cell)
                put_address(json, column->title, *(const uint64_t *)cell);
            else
                json_put_number(json, column->title, number_of(cell, column->type));
        }
        json_end_object(json);
        printer_drain(printer);
    }
}

void table_print_json(struct table *table, struct printer *printer, struct json_writer *json,
                      const char *key) {
    json_begin_array(json, key);
    table_print_json_rows(table, printer, json);
    json_end_array(json);
    table_free(table);
}

/* Tables in GitHub's Markdown. The label comes first, and bars and empty columns are left out. */

/* The fence is longer than any run of backticks within. A table's cell would end at a bar even
 * there. */
void buffer_add_code_span(struct buffer *markdown, const char *text) {
    size_t fence = 1;
    for (const char *at = strchr(text, '`'); at; at = strchr(at + 1, '`'))
        fence = MAX(fence, strspn(at, "`") + 1);
    const char *padding = fence > 1 ? " " : "";
    size_t start = markdown->count;
    memset(buffer_claim(markdown, fence), '`', fence);
    buffer_add_text(markdown, padding);
    for (const char *at = text; *at; at++) {
        if (*at == '|')
            buffer_add_u8(markdown, '\\');
        buffer_add_u8(markdown, (uint8_t)*at);
    }
    buffer_add_text(markdown, padding);
    memset(buffer_claim(markdown, fence), '`', fence);
    text_make_printable(buffer_text(markdown) + start);
}

static bool has_content(const struct table *table, const struct column *column,
                        const struct printer *printer, struct buffer *scratch) {
    if (column->type == CELL_BAR || column->type == CELL_CHANGE_BAR)
        return false;
    for (size_t row = 0; row < table->count; row++) {
        const char *text = table_format_cell(table, column, row, printer, scratch);
        if (*text && strcmp(text, "-") != 0)
            return true;
    }
    return false;
}

static void add_titles(struct buffer *out, const struct table *table) {
    buffer_printf(out, "| %s |", table->label_title);
    for (size_t i = 0; i < table->columns.count; i++)
        buffer_printf(out, " %s |", table->columns.items[i].title);
    buffer_add_text(out, "\n|:--|");
    for (size_t i = 0; i < table->columns.count; i++)
        buffer_add_text(out, table->columns.items[i].type == CELL_TEXT ? ":--|" : "--:|");
    buffer_add_u8(out, '\n');
}

/* Plain blanks would collapse. */
static void add_branches(struct buffer *out, const char *branches) {
    for (const char *at = branches; *at; at++) {
        if (*at == ' ')
            buffer_add_text(out, "&ensp;");
        else
            buffer_printf(out, (uint8_t)*at < 0x80 ? "\\%c" : "%c", *at);
    }
}

static void add_label(struct buffer *out, struct label_text *label) {
    if (label->name.count)
        buffer_add_code_span(out, buffer_text(&label->name));
    buffer_add_text(out, label->note);
    if (label->detail.count) {
        buffer_add_text(out, " in ");
        buffer_add_code_span(out, buffer_text(&label->detail));
    }
}

void table_print_markdown(struct table *table, struct printer *printer) {
    struct buffer *out = &printer->output.pending;
    struct buffer cell = {0};
    struct label_text label = {0};
    struct branches branches;
    branches_init(&branches, table);
    size_t kept = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        if (has_content(table, &table->columns.items[i], printer, &cell))
            table->columns.items[kept++] = table->columns.items[i];
    }
    table->columns.count = kept;
    if (table->count)
        add_titles(out, table);
    for (size_t row = 0; row < table->count; row++) {
        buffer_add_text(out, "| ");
        add_branches(out, branches_next(&branches, table, row, printer));
        label_make(&label, printer, table->label, table_cell(table, row, 0));
        add_label(out, &label);
        for (size_t i = 0; i < table->columns.count; i++) {
            buffer_add_text(out, " | ");
            buffer_add_text(
                out, table_format_cell(table, &table->columns.items[i], row, printer, &cell));
        }
        buffer_add_text(out, " |\n");
        printer_drain(printer);
    }
    branches_free(&branches);
    label_free(&label);
    array_free(&cell);
    table_free(table);
}
