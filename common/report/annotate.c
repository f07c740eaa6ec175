/* The annotated listing of a source file. */
#include "report/report.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/text.h"
#include "format/source_copies.h"
#include "report/sections.h"

enum {
    NEIGHBOURS = 3,
    LEAST_TEXT_WIDTH = 8,
};

/* The number of path components that two paths end with. */
static size_t common_ending(const char *left, const char *right) {
    size_t a = strlen(left);
    size_t b = strlen(right);
    size_t components = 0;
    while (a && b && left[a - 1] == right[b - 1]) {
        a--;
        b--;
        bool both_start_here = (!a || left[a - 1] == '/') && (!b || right[b - 1] == '/');
        if (both_start_here && left[a] != '/')
            components++;
    }
    return components;
}

/* Finds the stream's name for a file, which may since have moved. */
static bool find_recorded(const struct result *lines, const char *file, const char **recorded,
                          struct error *error) {
    char *real = realpath(file, NULL);
    char *wanted = text_copy(bytes_of_string(real && path_is_file(real) ? real : file));
    char *given = text_copy(bytes_of_string(file));
    size_t best = 0;
    const char *rival = NULL;
    for (size_t i = 0; i < lines->rows.count; i++) {
        const char *name = lines->rows.items[i].place.file;
        size_t score = MAX(common_ending(name, wanted), common_ending(name, given));
        if (strcmp(name, given) == 0)
            score = SIZE_MAX;
        if (score > best) {
            best = score;
            *recorded = name;
            rival = NULL;
        } else if (score && score == best && strcmp(name, *recorded) != 0) {
            rival = name;
        }
    }
    free(real);
    free(wanted);
    free(given);
    if (!best)
        return fail(error, "%s: no line of it has cost; --by file lists the files that do", file);
    return !rival || fail(error, "%s: could be %s or %s", file, *recorded, rival);
}

/* A database's own copy comes before a file that only happens to have the name. */
static bool read_source(const struct run *run, const char *file, const char *recorded,
                        struct buffer *text, struct error *error) {
    const struct string_list *databases = &run->dataset.databases;
    char *found = source_find(databases, recorded);
    bool prefers_given = path_is_file(file) && (!found || !databases->count);
    bool done = false;
    if (prefers_given || found)
        done = file_read(prefers_given ? file : found, text, error);
    else
        error_set(error, "%s is not %s; give --source the path of a copy", recorded,
                  databases->count ? "in the database" : "there");
    free(found);
    return done;
}

static int compare_lines(const void *left, const void *right) {
    return COMPARE(((const struct result_row *)left)->place.line,
                   ((const struct result_row *)right)->place.line);
}

/* Keeps the first `most` rows of a file, or all, and orders them by line. */
static void keep_file(struct result *lines, const char *recorded, size_t most) {
    size_t kept = 0;
    for (size_t i = 0; i < lines->rows.count && (!most || kept < most); i++) {
        if (strcmp(lines->rows.items[i].place.file, recorded) == 0)
            lines->rows.items[kept++] = lines->rows.items[i];
    }
    lines->rows.count = kept;
    array_sort(&lines->rows, compare_lines);
}

struct source_listing {
    struct printer *printer;
    size_t cost_width, number_width;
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

static void put_line(struct source_listing *listing, const struct result_row *row, size_t number,
                     struct bytes line) {
    struct printer *printer = listing->printer;
    struct buffer *cell = &listing->cell;
    put_figures(listing, row);
    buffer_add_decimal(cell, number);
    put_right(listing, 2 + listing->number_width, STYLE_FAINT);
    buffer_add_source_line(cell, line);
    size_t used = 2 * listing->cost_width + listing->number_width + strlen(" 99.9%") + 6;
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

static void print_titles(struct source_listing *listing, const struct result *line_costs,
                         const char *recorded) {
    struct buffer *cell = &listing->cell;
    listing->cost_width = strlen("Excl.");
    for (size_t i = 0; i < line_costs->rows.count; i++) {
        widen_for(listing, line_costs->rows.items[i].inclusive.sum);
        widen_for(listing, line_costs->rows.items[i].exclusive.sum);
    }
    listing->number_width = strlen("10000");
    buffer_printf(cell, "%*s%*s  %*s  %s", (int)listing->cost_width, "Excl.",
                  (int)(listing->cost_width + strlen(" 99.9%") + 2), "Incl.",
                  (int)listing->number_width, "Line", path_base(recorded));
    printer_end_line(listing->printer);
    printer_put_line(listing->printer, STYLE_BOLD, cell);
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

static bool print_listing(struct printer *printer, struct metric_costs *costs,
                          struct result *line_costs, const char *file, const char *recorded,
                          size_t most, struct error *error) {
    struct buffer text = {0};
    struct result shown = {0};
    struct source_listing listing = {.printer = printer};
    bool done = read_source(costs->run, file, recorded, &text, error);
    if (done) {
        for (size_t i = 0; most && i < line_costs->rows.count; i++)
            array_push(&shown.rows, line_costs->rows.items[i]);
        keep_file(&shown, recorded, most);
        keep_file(line_costs, recorded, 0);
        section_print_heading(printer, costs);
        print_titles(&listing, line_costs, recorded);
        print_lines(&listing, buffer_bytes(&text), line_costs, most ? &shown : NULL, file);
    }
    array_free(&text);
    array_free(&shown.rows);
    array_free(&listing.cell);
    return done;
}

bool report_source(struct printer *printer, struct metric_costs *costs, const char *file,
                   size_t most, struct error *error) {
    struct query query = {.view.kind = VIEW_LINE, .needs_source = true};
    struct result line_costs;
    const char *recorded = "";
    bool done = query_run(&query, costs, &line_costs, error) &&
                find_recorded(&line_costs, file, &recorded, error);
    if (done && (printer->options.is_csv || printer->options.is_json)) {
        keep_file(&line_costs, recorded, most);
        section_print_data(printer, costs, &query, &line_costs);
    } else if (done) {
        done = print_listing(printer, costs, &line_costs, file, recorded, most, error);
    }
    result_free(&line_costs);
    return done;
}
