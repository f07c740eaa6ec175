/* Tables for programs: CSV and JSON. */
#include "report/table.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>

void table_add_place(struct table *table) {
    table_add(table, "name", CELL_TEXT, offsetof(struct place, name));
    table_add(table, "file", CELL_TEXT, offsetof(struct place, file));
    table_add(table, "line", CELL_LINE, offsetof(struct place, line));
    table_add(table, "module", CELL_TEXT, offsetof(struct place, module));
}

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

void table_print_csv(struct table *table, struct printer *printer) {
    struct buffer *line = &printer->output.pending;
    for (size_t row = 0; row <= table->count; row++) {
        for (size_t i = 0; i < table->columns.count; i++) {
            const struct column *column = &table->columns.items[i];
            if (row == 0)
                add_field(line, column->title);
            else
                add_csv_cell(line, column_cell(table, column, row - 1), column->type);
            buffer_add_u8(line, i + 1 < table->columns.count ? ',' : '\n');
        }
        printer_drain(printer);
    }
    array_free(&table->columns);
}

static void put_address(struct json_writer *json, const char *key, uint64_t address) {
    struct buffer text = {0};
    buffer_add_hex(&text, address);
    json_put_text(json, key, buffer_text(&text));
    array_free(&text);
}

void table_print_json(struct table *table, struct printer *printer, struct json_writer *json,
                      const char *key) {
    json_begin_array(json, key);
    for (size_t row = 0; row < table->count; row++) {
        json_begin_object(json, NULL);
        for (size_t i = 0; i < table->columns.count; i++) {
            const struct column *column = &table->columns.items[i];
            const void *cell = column_cell(table, column, row);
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
    json_end_array(json);
    array_free(&table->columns);
}
