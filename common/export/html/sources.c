/* The source of a page: the lines that have cost, and their neighbours. */
#include "base/lines.h"
#include "base/message.h"
#include "base/text.h"
#include "export/html/parts.h"
#include "format/source_copies.h"

enum {
    NEIGHBOURS = 6,
    LONGEST_LINE = 200,
};

struct costly_line {
    const char *file;
    uint32_t number;
};

static int compare_lines(const void *left, const void *right) {
    const struct costly_line *a = left;
    const struct costly_line *b = right;
    int order = strcmp(a->file, b->file);
    return order ? order : COMPARE(a->number, b->number);
}

/* `wanted` are lines of one file, in order. */
static void put_excerpts(struct json_writer *json, struct bytes text,
                         const struct costly_line *wanted, const struct costly_line *end) {
    struct lines lines = lines_over(text);
    json_begin_object(json, "lines");
    for (struct bytes line; lines_next_raw(&lines, &line);) {
        while (wanted < end && (size_t)wanted->number + NEIGHBOURS < lines.number)
            wanted++;
        if (wanted == end || lines.number + NEIGHBOURS < wanted->number)
            continue;
        char *number = format_string("%zu", (size_t)lines.number);
        char *copy = text_copy((struct bytes){line.data, MIN(line.size, LONGEST_LINE)});
        json_put_text(json, number, copy);
        free(number);
        free(copy);
    }
    json_end_object(json);
    json_put_bool(json, "hasChanged", end[-1].number > lines.number);
}

static bool put_file(struct web_page *page, const struct run *run, const struct costly_line *wanted,
                     const struct costly_line *end) {
    struct buffer text = {0};
    bool is_read = source_read(&run->dataset.databases, wanted->file, &text);
    if (is_read) {
        json_begin_object(&page->json, NULL);
        page_put_text(page, "file", wanted->file);
        put_excerpts(&page->json, buffer_bytes(&text), wanted, end);
        json_end_object(&page->json);
    }
    array_free(&text);
    return is_read;
}

void html_put_sources(struct web_page *page, const struct sheet *lines) {
    ARRAY(struct costly_line) wanted = {0};
    for (uint32_t row = 1; row < lines->view.rows.count; row++) {
        struct place place = view_place(&lines->view, row);
        if (place.line)
            array_push(&wanted, (struct costly_line){place.file, place.line});
    }
    array_sort(&wanted, compare_lines);
    bool has_any = false;
    json_begin_array(&page->json, "sources");
    for (size_t first = 0, end = 0; first < wanted.count; first = end) {
        while (end < wanted.count && strcmp(wanted.items[end].file, wanted.items[first].file) == 0)
            end++;
        has_any |= put_file(page, lines->columns->run, wanted.items + first, wanted.items + end);
    }
    json_end_array(&page->json);
    if (!has_any)
        message_warning("the page has no source: no file with cost is where the program names it");
    array_free(&wanted);
}
