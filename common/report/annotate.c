/* The annotated listing of a source file. */
#include "report/report.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/number.h"
#include "report/sections.h"
#include "report/table.h"

enum {
    NEIGHBOURS = 3,
    LEAST_TEXT_WIDTH = 8,
};

struct source_listing {
    struct printer *printer;
    size_t cost_width, number_width;
    struct table further; /* the other metrics and the ratios of counters, with a row for a line */
    size_t *widths;       /* of its columns; 0 leaves one out */
    struct buffer cell;
};

static void put_right(struct source_listing *listing, size_t width, enum style style) {
    printer_put_blanks(listing->printer, MAX(width, listing->cell.count) - listing->cell.count);
    printer_put(listing->printer, style, buffer_text(&listing->cell));
    listing->cell.count = 0;
}

static void put_figures(struct source_listing *listing, const struct result_row *row) {
    const double notable_percent = 1;
    bool has_own = row && row->exclusive.sum != 0;
    enum style style = has_own && row->exclusive.percent >= notable_percent ? STYLE_RED : 0;
    if (has_own)
        printer_add_cost(listing->printer, &listing->cell, row->exclusive.sum);
    put_right(listing, listing->cost_width, style);
    if (has_own)
        buffer_add_percent(&listing->cell, row->exclusive.percent);
    put_right(listing, strlen(" 99.9%"), style);
    if (row)
        printer_add_cost(listing->printer, &listing->cell, row->inclusive.sum);
    put_right(listing, 2 + listing->cost_width, STYLE_PLAIN);
}

/* Returns the width that they take. */
static size_t put_further(struct source_listing *listing, const struct result_row *row) {
    const struct table *table = &listing->further;
    size_t used = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        if (row && listing->widths[i])
            table_format_cell(table, &table->columns.items[i],
                              (size_t)(row - (const struct result_row *)table->items),
                              listing->printer, &listing->cell);
        put_right(listing, listing->widths[i], STYLE_PLAIN);
        used += listing->widths[i];
    }
    return used;
}

static void put_line(struct source_listing *listing, const struct result_row *row, size_t number,
                     struct bytes line) {
    struct printer *printer = listing->printer;
    struct buffer *cell = &listing->cell;
    put_figures(listing, row);
    size_t used = put_further(listing, row);
    buffer_add_decimal(cell, number);
    put_right(listing, 2 + listing->number_width, STYLE_FAINT);
    buffer_add_source_line(cell, line);
    used += 2 * listing->cost_width + listing->number_width + strlen(" 99.9%") + 6;
    if (printer->width)
        printer_cut_end(printer, cell, MAX(printer->width, used + LEAST_TEXT_WIDTH) - used);
    printer_put_blanks(printer, 2);
    printer_put(printer, STYLE_PLAIN, buffer_text(cell));
    printer_end_line(printer);
    cell->count = 0;
}

static void widen_for(struct source_listing *listing, double cost) {
    printer_add_cost(listing->printer, &listing->cell, cost);
    listing->cost_width = MAX(listing->cost_width, listing->cell.count);
    listing->cell.count = 0;
}

static void add_further_titles(struct source_listing *listing, struct buffer *titles) {
    const struct table *table = &listing->further;
    listing->widths = allocate(table->columns.count, sizeof *listing->widths);
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        size_t *width = &listing->widths[i];
        for (size_t row = 0; row < table->count; row++) {
            const char *text =
                table_format_cell(table, column, row, listing->printer, &listing->cell);
            if (strcmp(text, "-") != 0)
                *width = MAX(*width, MAX(strlen(text), strlen(column->title)) + 2);
        }
        buffer_printf(titles, "%*s", (int)*width, *width ? column->title : "");
    }
    listing->cell.count = 0;
}

static void print_titles(struct source_listing *listing, const struct result *line_costs,
                         const char *recorded) {
    struct buffer titles = {0};
    listing->cost_width = strlen("Excl.");
    for (size_t i = 0; i < line_costs->rows.count; i++) {
        widen_for(listing, line_costs->rows.items[i].inclusive.sum);
        widen_for(listing, line_costs->rows.items[i].exclusive.sum);
    }
    listing->number_width = strlen("10000");
    buffer_printf(&titles, "%*s%*s", (int)listing->cost_width, "Excl.",
                  (int)(listing->cost_width + strlen(" 99.9%") + 2), "Incl.");
    add_further_titles(listing, &titles);
    buffer_printf(&titles, "  %*s  %s", (int)listing->number_width, "Line", path_base(recorded));
    printer_end_line(listing->printer);
    printer_put_line(listing->printer, STYLE_BOLD, &titles);
    array_free(&titles);
}

/* Advances *next to the first row at or after a line. */
static const struct result_row *row_from(const struct result *result, size_t *next, size_t line) {
    while (*next < result->rows.count && result->rows.items[*next].place.line < line)
        ++*next;
    return *next < result->rows.count ? &result->rows.items[*next] : NULL;
}

/* With `shown`, lists only those lines and their neighbours. */
static void print_lines(struct source_listing *listing, struct bytes text,
                        const struct result *line_costs, const struct result *shown,
                        const char *file) {
    struct lines lines = lines_over(text);
    size_t next_cost = 0;
    size_t next_shown = 0;
    size_t last = 0;
    for (struct bytes line; lines_next_raw(&lines, &line);) {
        size_t number = lines.number;
        const struct result_row *near =
            shown ? row_from(shown, &next_shown, MAX(number, NEIGHBOURS) - NEIGHBOURS) : NULL;
        if (shown && (!near || near->place.line > number + NEIGHBOURS))
            continue;
        if (last && last + 1 < number)
            printer_end_line(listing->printer);
        last = number;
        const struct result_row *cost = row_from(line_costs, &next_cost, number);
        put_line(listing, cost && cost->place.line == number ? cost : NULL, number, line);
    }
    if (row_from(line_costs, &next_cost, lines.number + 1))
        message_warning("%s has cost beyond its last line, so it has changed since the build",
                        file);
    for (; next_cost < line_costs->rows.count; next_cost++) {
        const struct result_row *cost = &line_costs->rows.items[next_cost];
        put_line(listing, cost, cost->place.line, bytes_of_string("<beyond the end of the file>"));
    }
}

void report_source(struct printer *printer, struct answer *answer) {
    struct source_listing listing = {.printer = printer, .further = TABLE_OF(&answer->result.rows)};
    query_add_metrics(&listing.further, &answer->costs, &answer->result, SUMMARY_INCLUSIVE, 1);
    query_add_ratios(&listing.further, &answer->costs, &answer->result, SUMMARY_INCLUSIVE, false);
    section_print_heading(printer, &answer->costs);
    print_titles(&listing, &answer->result, answer->source_file);
    print_lines(&listing, buffer_bytes(&answer->source_text), &answer->result,
                answer->terms.rows ? &answer->detail : NULL, answer->request.question.subject);
    table_free(&listing.further);
    free(listing.widths);
    array_free(&listing.cell);
}
