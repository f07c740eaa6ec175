#include "report/label.h"

#include "base/file.h"
#include "base/number.h"
#include "base/shorten.h"
#include "base/text.h"
#include "cct/made_up_names.h"

enum {
    LONG_NAME = 60,
    LEAST_DETAIL = 12,
    LEAST_LIBRARY_PERCENT = 10,
    LEAST_LIBRARY_CALL = 16, /* columns, with its percentage */
    MOST_BRANCHES_ON_SCREEN = 10,
    MOST_BRANCHES = 50,
};

enum branch {
    BRANCH_ONLY,
    BRANCH_MIDDLE,
    BRANCH_LAST,
};

static void add_name(struct buffer *text, const struct printer *printer, const char *name) {
    buffer_add_printable(text, name);
    if (!printer->options.is_wide)
        name_shorten(text, LONG_NAME);
}

static void add_location(struct buffer *text, const struct place *place) {
    buffer_add_printable(text, path_base(*place->file ? place->file : place->module));
    if (place->line) {
        buffer_add_u8(text, ':');
        buffer_add_decimal(text, place->line);
    } else if (place->address) {
        buffer_add_u8(text, '+');
        buffer_add_hex(text, place->address);
    }
}

static void add_caller(struct buffer *text, const struct printer *printer, const char *caller) {
    struct buffer name = {0};
    add_name(&name, printer, caller);
    buffer_printf(text, "%sin %s", text->count ? " " : "", buffer_text(&name));
    array_free(&name);
}

/* "94% in pow" */
static void add_library_call(struct label_text *text, const struct place *place) {
    text->place_length = text->detail.count;
    if (!place->library_call || !(place->library_percent >= LEAST_LIBRARY_PERCENT))
        return;
    buffer_printf(&text->detail, "%s%.0f%% in ", text->detail.count ? "  " : "",
                  place->library_percent);
    buffer_add_printable(&text->detail, place->library_call);
}

/* Nameless code is called after its module, which then need not be said again. */
static bool names_module(const struct place *place) {
    const char *module = path_base(place->module);
    return text_starts_with(place->name, UNKNOWN_PROCEDURE " in ") ||
           (text_starts_with(place->name, module) && place->name[strlen(module)] == '+');
}

void label_make(struct label_text *text, const struct printer *printer, enum label label,
                const struct place *place) {
    text->name.count = text->detail.count = 0;
    text->note = "";
    if (label == LABEL_PATH) {
        buffer_add_printable(&text->name, place->name);
        buffer_add_printable(&text->detail, *place->file ? place->file : place->module);
    } else if (label == LABEL_LINE) {
        add_location(&text->name, place);
        add_name(text->name.count ? &text->detail : &text->name, printer, place->name);
    } else if (place->is_loop) {
        buffer_add_text(&text->name, place->line || place->address ? "loop at " : "loop in ");
        add_location(&text->name, place);
    } else if (label != LABEL_NONE) {
        add_name(&text->name, printer, place->name);
        text->note = place->is_inlined ? INLINED_MARK : "";
        bool has_caller = place->caller && *place->caller;
        if (*place->file || !(has_caller || names_module(place)))
            add_location(&text->detail, place);
        if (place->instance && (!has_caller || strchr(place->caller, '<')))
            buffer_printf(&text->detail, "%sfor %s", text->detail.count ? " " : "",
                          place->instance);
        else if (has_caller)
            add_caller(&text->detail, printer, place->caller);
    }
    add_library_call(text, place);
}

size_t label_name_width(struct label_text *text, const struct printer *printer) {
    return printer_text_width(printer, buffer_text(&text->name)) + strlen(text->note);
}

static void fit_name(struct buffer *name, const struct printer *printer, size_t room) {
    name_shorten(name, room);
    printer_cut_middle(printer, name, room);
}

static size_t minus(size_t from, size_t amount) {
    return from > amount ? from - amount : 0;
}

/* The library call gives way to the name and its place. */
static void fit_library_call(struct label_text *text, const struct printer *printer,
                             enum label label, size_t room) {
    size_t detail = printer_text_width(printer, buffer_text(&text->detail));
    if (text->detail.count == text->place_length ||
        label_name_width(text, printer) + 2 + detail <= room)
        return;
    if (*text->note)
        text->note = SHORT_INLINED_MARK;
    if (label == LABEL_FUNCTION)
        name_shorten(&text->name, minus(room, 2 + detail + strlen(text->note)));
    size_t left = minus(room, label_name_width(text, printer) + 2);
    if (left >= MIN(detail, text->place_length + LEAST_LIBRARY_CALL))
        printer_cut_end(printer, &text->detail, left);
    else
        text->detail.count = text->place_length;
}

void label_fit(struct label_text *text, const struct printer *printer, enum label label,
               size_t room) {
    fit_library_call(text, printer, label, room);
    size_t detail = printer_text_width(printer, buffer_text(&text->detail));
    size_t spared = detail ? detail + 2 : 0;
    if (label == LABEL_FUNCTION || label == LABEL_CALLER)
        name_shorten(&text->name, minus(room, spared + strlen(text->note)));
    if (label_name_width(text, printer) + spared <= room)
        return;
    size_t name_room = label == LABEL_CALLER ? MAX(minus(room, spared), room / 3) : room;
    if (*text->note && label_name_width(text, printer) + spared > room)
        text->note = SHORT_INLINED_MARK;
    printer_cut_middle(printer, &text->name, minus(name_room, strlen(text->note)));
    size_t left = minus(room, label_name_width(text, printer) + 2);
    if (detail > left && (label == LABEL_FUNCTION || left < LEAST_DETAIL))
        text->detail.count = 0;
    else if (label == LABEL_CALLER && detail > left && strstr(buffer_text(&text->detail), " in "))
        printer_cut_end(printer, &text->detail, left);
    else
        fit_name(&text->detail, printer, left);
}

void label_free(struct label_text *text) {
    array_free(&text->name);
    array_free(&text->detail);
}

static uint32_t depth_of(const struct table *table, size_t row) {
    return ((const struct place *)table_cell(table, row, 0))->depth;
}

void branches_init(struct branches *branches, const struct table *table) {
    ARRAY(size_t) previous = {0}; /* by depth: the latest row, from 1, under the current parent */
    *branches = (struct branches){0};
    array_extend(&branches->kinds, table->count);
    for (size_t row = 0; table->is_tree && row < table->count; row++) {
        size_t depth = depth_of(table, row);
        array_extend(&previous, depth + 1);
        previous.count = depth + 1;
        if (array_last(&previous) && (depth || table->label != LABEL_CALLER)) {
            branches->kinds.items[array_last(&previous) - 1] = BRANCH_MIDDLE;
            branches->kinds.items[row] = BRANCH_LAST;
        }
        array_last(&previous) = row + 1;
        if (table->label == LABEL_CALLER)
            branches->kinds.items[row] = depth ? BRANCH_LAST : BRANCH_ONLY;
    }
    array_free(&previous);
}

const char *branches_next(struct branches *branches, const struct table *table, size_t row,
                          const struct printer *printer) {
    static const char *const marks[2][2][3] = {
        {{"", "| ", "  "}, {"", "+ ", "` "}},
        {{"", "\u2502 ", "  "}, {"", "\u251c ", "\u2514 "}},
    };
    while (branches->open.count &&
           (row == 0 || depth_of(table, array_last(&branches->open)) >= depth_of(table, row)))
        branches->open.count--;
    if (branches->kinds.items[row] != BRANCH_ONLY)
        array_push(&branches->open, (uint32_t)row);
    branches->text.count = 0;
    size_t hidden =
        minus(branches->open.count,
              printer->width && printer->width < 120 ? MOST_BRANCHES_ON_SCREEN : MOST_BRANCHES);
    if (hidden) {
        buffer_add_decimal(&branches->text, hidden);
        buffer_add_text(&branches->text, "> ");
    }
    for (size_t i = hidden; i < branches->open.count; i++) {
        uint32_t above = branches->open.items[i];
        buffer_add_text(&branches->text,
                        marks[printer->has_unicode][above == row][branches->kinds.items[above]]);
    }
    return buffer_text(&branches->text);
}

void branches_free(struct branches *branches) {
    array_free(&branches->kinds);
    array_free(&branches->open);
    array_free(&branches->text);
}
