#include "report/printer.h"

#include "base/number.h"
#include "base/shorten.h"
#include "base/text.h"

#include <langinfo.h>
#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum {
    USUAL_WIDTH = 80,
    USUAL_HEIGHT = 24,
    LEAST_WIDTH = 40,
    TAB_STOP = 8,
};

static size_t size_from_environment(const char *variable, size_t otherwise) {
    const char *text = getenv(variable);
    uint64_t size;
    bool is_given =
        text && parse_unsigned(bytes_of_string(text), 10, &size) && size && size < 10000;
    return is_given ? size : otherwise;
}

static bool user_has_unicode(void) {
    locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    if (!locale)
        return false;
    locale_t previous = uselocale(locale); /* nl_langinfo_l() errs in a static program */
    bool is_utf8 = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    uselocale(previous);
    freelocale(locale);
    return is_utf8;
}

static void look_at_terminal(struct printer *printer) {
    struct winsize size = {0};
    ioctl(printer->output.descriptor, TIOCGWINSZ, &size);
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    size_t width = size_from_environment("COLUMNS", size.ws_col ? size.ws_col : USUAL_WIDTH);
    printer->width = printer->options.is_wide ? 0 : MAX(width, LEAST_WIDTH);
    printer->height = size_from_environment("LINES", size.ws_row ? size.ws_row : USUAL_HEIGHT);
    printer->has_bars = true;
    printer->has_colour = !(no_colour && *no_colour) && !(terminal && !strcmp(terminal, "dumb"));
    printer->has_unicode = user_has_unicode();
}

bool printer_open(struct printer *printer, const struct print_options *options,
                  struct error *error) {
    *printer =
        (struct printer){.options = *options, .height = USUAL_HEIGHT, .factor = 1, .unit = ""};
    if (!output_open(&printer->output, options->path, error))
        return false;
    if (isatty(printer->output.descriptor))
        look_at_terminal(printer);
    printer->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return true;
}

bool printer_close(struct printer *printer, struct error *error) {
    if (printer->utf8)
        freelocale(printer->utf8);
    if (!printer->has_failed)
        return output_commit(&printer->output, error);
    output_abandon(&printer->output);
    *error = printer->failure;
    return false;
}

size_t printer_put_full_lines(struct printer *printer, enum style style, struct buffer *text) {
    const int indent = 2;
    const size_t narrowest = 8; /* of a line that has room for more than its indent */
    size_t width = printer->width;
    size_t lines = 0;
    for (; width >= narrowest && printer_text_width(printer, buffer_text(text)) > width; lines++) {
        /* No character takes more columns than bytes. */
        const char *start = buffer_text(text);
        const char *blank = memrchr(start + width / 2, ' ', width - width / 2 + 1);
        const char *end = blank ? blank : start + width;
        while (((uint8_t)*end & 0xc0) == 0x80)
            end--;
        char *rest = format_string("%*s%s", indent, "", blank ? blank + 1 : end);
        text->count = (size_t)(end - start);
        printer_put_line(printer, style, text);
        buffer_add_text(text, rest);
        free(rest);
    }
    return lines;
}

size_t printer_put_wrapped(struct printer *printer, enum style style, struct buffer *text) {
    size_t lines = printer_put_full_lines(printer, style, text);
    printer_put_line(printer, style, text);
    return lines + 1;
}

void printer_drain(struct printer *printer) {
    if (printer->keeps_text)
        return;
    if (printer->has_failed)
        printer->output.pending.count = 0;
    else
        printer->has_failed = !output_drain(&printer->output, &printer->failure);
}

void printer_set_scale(struct printer *printer, double seconds, double total, bool is_whole) {
    printer->factor = seconds != 0 ? seconds : 1;
    printer->unit = seconds != 0 ? " s" : "";
    double size = fabs(total) * printer->factor;
    printer->mean_decimals = seconds == 0 && size >= 1e9 ? 0 : decimals_for(size);
    printer->decimals = seconds == 0 && is_whole ? 0 : printer->mean_decimals;
}

void buffer_add_rounded(struct buffer *text, double number, unsigned decimals) {
    uint64_t scale = 1;
    for (unsigned i = 0; i < decimals; i++)
        scale *= 10;
    double scaled = round(fabs(number) * (double)scale);
    if (isnan(number)) {
        buffer_add_u8(text, '-');
    } else if (scaled >= 1e18) {
        buffer_printf(text, "%.6g", number);
    } else {
        if (number < 0 && scaled > 0)
            buffer_add_u8(text, '-');
        buffer_add_decimal(text, (uint64_t)scaled / scale);
        if (decimals) {
            size_t point = text->count;
            buffer_add_decimal(text, (uint64_t)scaled % scale + scale);
            text->items[point] = '.'; /* in place of the 1 that kept the leading zeros */
        }
    }
}

void printer_add_cost(const struct printer *printer, struct buffer *text, double cost) {
    buffer_add_rounded(text, cost * printer->factor, printer->decimals);
}

void printer_add_mean(const struct printer *printer, struct buffer *text, double mean) {
    buffer_add_rounded(text, mean * printer->factor, printer->mean_decimals);
}

void buffer_add_percent(struct buffer *text, double percent) {
    buffer_add_rounded(text, percent, fabs(percent) < 99.95 ? 1 : 0);
    if (!isnan(percent))
        buffer_add_u8(text, '%');
}

void printer_add_bar(const struct printer *printer, struct buffer *text, double share,
                     size_t width) {
    static const char *const eighths[] = {"",       "\u258f", "\u258e", "\u258d", "\u258c",
                                          "\u258b", "\u258a", "\u2589", "\u2588"};
    double clamped = share > 0 ? MIN(share, 1) : 0;
    size_t length = (size_t)lround(clamped * (double)width * 8);
    if (!printer->has_unicode)
        length = (length + 4) / 8 * 8;
    for (; length; length -= MIN(length, 8))
        buffer_add_text(text, printer->has_unicode ? eighths[MIN(length, 8)] : "#");
}

void buffer_add_source_line(struct buffer *text, struct bytes line) {
    struct buffer scratch = {0};
    size_t start = text->count;
    line = text_repair(line, &scratch);
    for (size_t i = 0; i < line.size; i++) {
        if (line.data[i] != '\t') {
            buffer_add_u8(text, line.data[i]);
            continue;
        }
        size_t blanks = TAB_STOP - (text->count - start) % TAB_STOP;
        memset(buffer_claim(text, blanks), ' ', blanks);
    }
    array_free(&scratch);
}

void buffer_add_counted(struct buffer *text, size_t count, const char *noun) {
    const char *plural = text_ends_with(noun, "ss") ? "es" : "s";
    buffer_printf(text, "%zu %s%s", count, noun, count == 1 ? "" : plural);
}

/* Steps over one character and returns its columns. */
static size_t step_character(const struct printer *printer, const char **text) {
    const char *start = (*text)++;
    if ((uint8_t)*start < 0x80)
        return 1;
    while (((uint8_t) * *text & 0xc0) == 0x80)
        (*text)++;
    if (!printer->utf8)
        return 1;
    locale_t previous = uselocale(printer->utf8);
    wchar_t character = 0;
    mbrtowc(&character, start, (size_t)(*text - start), &(mbstate_t){0});
    int width = wcwidth(character);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

size_t printer_text_width(const struct printer *printer, const char *text) {
    size_t width = 0;
    while (*text)
        width += step_character(printer, &text);
    return width;
}

/* Keeps at most `tail` columns of the end, and as much of the start as fits. */
static void cut(const struct printer *printer, struct buffer *text, size_t width, size_t tail) {
    const char *start = buffer_text(text);
    size_t left = printer_text_width(printer, start);
    if (left <= width)
        return;
    size_t head = width > tail + strlen(NAME_GAP) ? width - tail - strlen(NAME_GAP) : 0;
    const char *head_end = start;
    const char *at = start;
    for (size_t used = 0; left > tail;) {
        size_t columns = step_character(printer, &at);
        left -= columns;
        used += columns;
        if (used <= head)
            head_end = at;
    }
    char *end = copy_string(at);
    text->count = (size_t)(head_end - start);
    buffer_add_text(text, NAME_GAP);
    buffer_add_text(text, end);
    free(end);
}

void printer_cut_middle(const struct printer *printer, struct buffer *text, size_t width) {
    cut(printer, text, width, width > strlen(NAME_GAP) ? (width - 1) / 2 : 0);
}

void printer_cut_end(const struct printer *printer, struct buffer *text, size_t width) {
    cut(printer, text, width, 0);
}

void printer_put(struct printer *printer, enum style style, const char *text) {
    static const char *const codes[] = {
        [STYLE_BOLD] = "\033[1m",    [STYLE_FAINT] = "\033[2m",  [STYLE_RED] = "\033[31m",
        [STYLE_YELLOW] = "\033[33m", [STYLE_GREEN] = "\033[32m", [STYLE_CYAN] = "\033[36m",
    };
    struct buffer *line = &printer->output.pending;
    bool is_styled = printer->has_colour && style != STYLE_PLAIN && *text;
    if (is_styled)
        buffer_add_text(line, codes[style]);
    buffer_add_printable(line, text);
    if (is_styled)
        buffer_add_text(line, "\033[0m");
}

void printer_put_blanks(struct printer *printer, size_t count) {
    memset(buffer_claim(&printer->output.pending, count), ' ', count);
}

void printer_end_line(struct printer *printer) {
    struct buffer *line = &printer->output.pending;
    while (line->count && array_last(line) == ' ')
        line->count--;
    buffer_add_u8(line, '\n');
    printer_drain(printer);
}

void printer_put_line(struct printer *printer, enum style style, struct buffer *text) {
    if (printer->width)
        printer_cut_end(printer, text, printer->width);
    printer_put(printer, style, buffer_text(text));
    printer_end_line(printer);
    text->count = 0;
}
