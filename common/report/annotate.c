/* The annotated listing of a source file. */
#include "report/report.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/text.h"
#include "report/sections.h"

enum {
    NEIGHBOURS = 3,
    TAB_STOP = 8,
};

/* The number of path components that two paths end with. */
static size_t common_ending(const char *left, const char *right) {
    size_t a = strlen(left);
    size_t b = strlen(right);
    size_t components = 0;
    while (a && b && left[a - 1] == right[b - 1]) {
        a--;
        b--;
        components += left[a] != '/' && (!a || left[a - 1] == '/') && (!b || right[b - 1] == '/');
    }
    return components;
}

/* Finds the stream's name for a file, which may since have moved. */
static bool find_recorded(const struct findings *lines, const char *file, const char **recorded,
                          struct error *error) {
    char *real = realpath(file, NULL);
    char *wanted = text_copy(bytes_of_string(real && path_is_file(real) ? real : file));
    char *given = text_copy(bytes_of_string(file));
    size_t best = 0;
    const char *rival = NULL;
    for (size_t i = 0; i < lines->list.count; i++) {
        const char *name = lines->list.items[i].place.file;
        size_t score = MAX(common_ending(name, wanted), common_ending(name, given));
        score = strcmp(name, given) == 0 ? SIZE_MAX : score;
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

static bool read_source(const char *file, const char *recorded, struct buffer *text,
                        struct error *error) {
    char *original = text_restore(recorded);
    const char *path = path_is_file(file) ? file : original;
    bool done = path_is_file(path)
                    ? file_read(path, text, error)
                    : fail(error, "%s is not there; give --source the path of a copy", recorded);
    free(original);
    return done;
}

static int compare_lines(const void *left, const void *right) {
    return COMPARE(((const struct finding *)left)->place.line,
                   ((const struct finding *)right)->place.line);
}

/* Keeps the first `most` findings of a file, or all, and orders them by line. */
static void keep_file(struct findings *lines, const char *recorded, size_t most) {
    size_t kept = 0;
    for (size_t i = 0; i < lines->list.count && (!most || kept < most); i++) {
        if (strcmp(lines->list.items[i].place.file, recorded) == 0)
            lines->list.items[kept++] = lines->list.items[i];
    }
    lines->list.count = kept;
    array_sort(&lines->list, compare_lines);
}

struct listing {
    struct printer *printer;
    size_t cost_width, number_width;
    struct buffer cell, scratch;
};

static void put_right(struct listing *listing, size_t width, enum style style) {
    printer_put_blanks(listing->printer, MAX(width, listing->cell.count) - listing->cell.count);
    printer_put(listing->printer, style, buffer_text(&listing->cell));
    listing->cell.count = 0;
}

static void put_figures(struct listing *listing, const struct finding *finding) {
    const double notable_percent = 1;
    bool has_own = finding && finding->exclusive.sum != 0;
    enum style style = has_own && finding->exclusive.percent >= notable_percent ? STYLE_RED : 0;
    if (has_own)
        printer_add_cost(listing->printer, &listing->cell, finding->exclusive.sum);
    put_right(listing, listing->cost_width, style);
    if (has_own)
        buffer_add_percent(&listing->cell, finding->exclusive.percent);
    put_right(listing, strlen(" 99.9%"), style);
    if (finding)
        printer_add_cost(listing->printer, &listing->cell, finding->inclusive.sum);
    put_right(listing, 2 + listing->cost_width, STYLE_PLAIN);
}

static void put_line(struct listing *listing, const struct finding *finding, size_t number,
                     struct bytes line) {
    struct printer *printer = listing->printer;
    struct buffer *cell = &listing->cell;
    put_figures(listing, finding);
    buffer_add_decimal(cell, number);
    put_right(listing, 2 + listing->number_width, STYLE_FAINT);
    line = text_repair(line, &listing->scratch);
    for (size_t i = 0; i < line.size; i++) {
        size_t count = line.data[i] == '\t' ? TAB_STOP - cell->count % TAB_STOP : 1;
        memset(buffer_claim(cell, count), line.data[i] == '\t' ? ' ' : line.data[i], count);
    }
    size_t used = 2 * listing->cost_width + listing->number_width + strlen(" 99.9%") + 6;
    if (printer->width)
        printer_cut_end(printer, cell, MAX(printer->width, used + TAB_STOP) - used);
    printer_put_blanks(printer, 2);
    printer_put(printer, STYLE_PLAIN, buffer_text(cell));
    printer_end_line(printer);
    cell->count = 0;
}

static void print_titles(struct listing *listing, const struct findings *costs,
                         const char *recorded) {
    struct buffer *cell = &listing->cell;
    listing->cost_width = strlen("Excl.");
    for (size_t i = 0; i < 2 * costs->list.count; i++) {
        const struct finding *finding = &costs->list.items[i / 2];
        printer_add_cost(listing->printer, cell,
                         i % 2 ? finding->inclusive.sum : finding->exclusive.sum);
        listing->cost_width = MAX(listing->cost_width, cell->count);
        cell->count = 0;
    }
    listing->number_width = strlen("10000");
    buffer_printf(cell, "%*s%*s  %*s  %s", (int)listing->cost_width, "Excl.",
                  (int)(listing->cost_width + strlen(" 99.9%") + 2), "Incl.",
                  (int)listing->number_width, "Line", path_base(recorded));
    printer_end_line(listing->printer);
    printer_put_line(listing->printer, STYLE_BOLD, cell);
}

/* Advances *next to the first finding at or after a line. */
static const struct finding *finding_from(const struct findings *findings, size_t *next,
                                          size_t line) {
    while (*next < findings->list.count && findings->list.items[*next].place.line < line)
        ++*next;
    return *next < findings->list.count ? &findings->list.items[*next] : NULL;
}

/* With `shown`, lists only those lines and their neighbours. */
static void print_lines(struct listing *listing, struct bytes text, const struct findings *costs,
                        const struct findings *shown, const char *file) {
    struct lines lines = lines_over(text);
    size_t next_cost = 0;
    size_t next_shown = 0;
    size_t last = 0;
    for (struct bytes line; lines_next_raw(&lines, &line);) {
        size_t number = lines.number;
        const struct finding *near =
            shown ? finding_from(shown, &next_shown, MAX(number, NEIGHBOURS) - NEIGHBOURS) : NULL;
        if (shown && (!near || near->place.line > number + NEIGHBOURS))
            continue;
        if (last && last + 1 < number)
            printer_end_line(listing->printer);
        const struct finding *cost = finding_from(costs, &next_cost, last = number);
        put_line(listing, cost && cost->place.line == number ? cost : NULL, number, line);
    }
    if (finding_from(costs, &next_cost, lines.number + 1))
        message_warning("%s has cost beyond its last line, so it has changed since the build",
                        file);
    for (; next_cost < costs->list.count; next_cost++) {
        const struct finding *cost = &costs->list.items[next_cost];
        put_line(listing, cost, cost->place.line, bytes_of_string("<beyond the end of the file>"));
    }
}

static bool print_listing(struct printer *printer, struct inquiry *inquiry, struct findings *costs,
                          const char *file, const char *recorded, size_t most,
                          struct error *error) {
    struct buffer text = {0};
    struct findings shown = {0};
    struct listing listing = {.printer = printer};
    bool done = read_source(file, recorded, &text, error);
    if (done) {
        for (size_t i = 0; most && i < costs->list.count; i++)
            array_push(&shown.list, costs->list.items[i]);
        keep_file(&shown, recorded, most);
        keep_file(costs, recorded, 0);
        section_print_heading(printer, inquiry);
        print_titles(&listing, costs, recorded);
        print_lines(&listing, buffer_bytes(&text), costs, most ? &shown : NULL, file);
    }
    array_free(&text);
    array_free(&shown.list);
    array_free(&listing.cell);
    array_free(&listing.scratch);
    return done;
}

bool report_source(struct printer *printer, struct inquiry *inquiry, const char *file, size_t most,
                   struct error *error) {
    struct question question = {.view.kind = VIEW_LINE, .needs_source = true};
    struct findings costs;
    const char *recorded = "";
    bool done = findings_make(&costs, inquiry, &question, error) &&
                find_recorded(&costs, file, &recorded, error);
    if (done && (printer->options.is_csv || printer->options.is_json)) {
        keep_file(&costs, recorded, most);
        section_print_data(printer, inquiry, &question, &costs);
    } else if (done) {
        done = print_listing(printer, inquiry, &costs, file, recorded, most, error);
    }
    findings_free(&costs);
    return done;
}
