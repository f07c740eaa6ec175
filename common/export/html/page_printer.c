#include "export/html/page_printer.h"

#include "report/label.h"

enum {
    MOST_ROWS = 200
};

static void put_lines(struct page_printer *own) {
    struct buffer *text = &own->printer.output.pending;
    char *rest = buffer_text(text);
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (*line)
            page_put_text(own->page, NULL, line);
    }
    text->count = 0;
}

static bool is_bar(const struct column *column) {
    return column->type == CELL_BAR || column->type == CELL_CHANGE_BAR;
}

static bool has_content(const struct table *table, const struct column *column,
                        const struct printer *printer, struct buffer *scratch) {
    for (size_t row = 0; !is_bar(column) && row < MIN(table->count, MOST_ROWS); row++) {
        const char *text = table_format_cell(table, column, row, printer, scratch);
        if (*text && strcmp(text, "-") != 0)
            return true;
    }
    return false;
}

static void put_cell(struct page_printer *own, const struct table *table,
                     const struct column *column, size_t row, struct buffer *scratch) {
    bool is_cost = column->type == CELL_COST || column->type == CELL_MEAN;
    if (is_cost && own->has_bytes && !*own->printer.unit) {
        page_put_cost(own->page, NULL, *(const double *)column_cell(table, column, row));
        return;
    }
    const char *text = table_format_cell(table, column, row, &own->printer, scratch);
    bool has_unit = is_cost && strcmp(text, "-") != 0;
    char *cell = format_string("%s%s", text, has_unit ? own->printer.unit : "");
    json_put_text(&own->page->json, NULL, cell);
    free(cell);
}

static void put_columns(struct page_printer *own, const struct table *table) {
    struct json_writer *json = &own->page->json;
    struct buffer scratch = {0};
    json_begin_array(json, "columns");
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        if (!has_content(table, column, &own->printer, &scratch))
            continue;
        json_begin_object(json, NULL);
        json_put_text(json, "title", column->title);
        json_put_bool(json, "isText", column->type == CELL_TEXT);
        json_put_bool(json, "hasBar", i + 1 < table->columns.count && is_bar(column + 1));
        json_begin_array(json, "cells");
        for (size_t row = 0; row < MIN(table->count, MOST_ROWS); row++)
            put_cell(own, table, column, row, &scratch);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    array_free(&scratch);
}

static void put_labels(struct page_printer *own, const struct table *table) {
    struct web_page *page = own->page;
    struct label_text label = {0};
    struct branches branches;
    branches_init(&branches, table);
    json_put_text(&page->json, "title", table->label_title);
    json_put_bool(&page->json, "hasLines", table->label == LABEL_LINE);
    json_begin_array(&page->json, "labels");
    for (size_t row = 0; row < MIN(table->count, MOST_ROWS); row++) {
        const struct place *place = table_cell(table, row, 0);
        label_make(&label, &own->printer, table->label, place);
        buffer_add_text(&label.detail, label.note);
        page_put_place(page, NULL, place);
        page_put_text(page, NULL, branches_next(&branches, table, row, &own->printer));
        page_put_text(page, NULL, buffer_text(&label.name));
        page_put_text(page, NULL, buffer_text(&label.detail));
    }
    json_end_array(&page->json);
    branches_free(&branches);
    label_free(&label);
}

static void put_table(struct printer *printer, const struct table *table) {
    struct page_printer *own = (struct page_printer *)printer;
    struct json_writer *json = &own->page->json;
    put_lines(own);
    if (!table->count)
        return;
    json_begin_object(json, NULL);
    json_put_count(json, "column", own->column);
    json_put_bool(json, "isOwnCode", own->is_own_code);
    json_put_count(json, "rows", MIN(table->count, MOST_ROWS));
    json_put_count(json, "leftOut", table->count - MIN(table->count, MOST_ROWS));
    put_columns(own, table);
    if (table->label != LABEL_NONE)
        put_labels(own, table);
    json_end_object(json);
}

void page_printer_begin(struct page_printer *printer, struct web_page *page, const char *key,
                        const struct columns *columns, uint32_t metric) {
    bool is_shown = metric < columns->metric_count && columns->of_metric[metric];
    *printer = (struct page_printer){
        {.factor = 1, .unit = "", .has_unicode = true, .keeps_text = true, .draw_table = put_table},
        page,
        is_shown ? columns->of_metric[metric] - 1 : 0,
        .has_bytes = is_shown && run_metric(columns->run, metric)->unit.quantity == QUANTITY_BYTES};
    json_begin_array(&page->json, key);
}

void page_printer_end(struct page_printer *printer) {
    put_lines(printer);
    json_end_array(&printer->page->json);
    array_free(&printer->printer.output.pending);
}
