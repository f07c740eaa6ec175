/* The listing of --asm. */
#include "report/report.h"

#include "base/file.h"
#include "report/sections.h"

#define AT(member) offsetof(struct assembly_row, member)

static int compare_costs(const void *left, const void *right) {
    const struct assembly_row *a = *(const struct assembly_row *const *)left;
    const struct assembly_row *b = *(const struct assembly_row *const *)right;
    return a->inclusive != b->inclusive ? COMPARE(b->inclusive, a->inclusive) : COMPARE(a, b);
}

/* They stay in the order of their addresses. Returns how many were left out. */
static size_t keep_costliest(struct assembly *assembly, size_t most) {
    struct assembly_row *rows = assembly->rows.items;
    size_t count = assembly->rows.count;
    ARRAY(const struct assembly_row *) ranked = {0};
    for (size_t i = 0; i < count; i++) {
        if (!isnan(rows[i].inclusive))
            array_push(&ranked, &rows[i]);
    }
    array_sort(&ranked, compare_costs);
    bool *is_kept = allocate(count, sizeof *is_kept);
    for (size_t i = 0; i < MIN(most, ranked.count); i++)
        is_kept[ranked.items[i] - rows] = true;
    assembly->rows.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_kept[i])
            rows[assembly->rows.count++] = rows[i];
    }
    free(is_kept);
    array_free(&ranked);
    return count - assembly->rows.count;
}

/* A row as text shows it. Blanks, not dashes, let the few instructions with cost stand out. */
struct text_row {
    struct place place;
    const char *exclusive, *percent, *inclusive, *address, *loops, *copy, *line, *text;
};

static const char *keep(struct names *texts, struct buffer *text, size_t width) {
    size_t blanks = text->count ? width - MIN(width, text->count) : 0;
    char *padded = format_string("%*s%s", (int)blanks, "", buffer_text(text));
    const char *kept = names_get(texts, names_add(texts, padded));
    free(padded);
    text->count = 0;
    return kept;
}

static struct text_row make_text_row(const struct printer *printer, const struct assembly_row *row,
                                     size_t cost_width, struct names *texts) {
    struct text_row shown = {row->place, .address = row->address, .loops = row->loops,
                             .text = row->text};
    struct buffer text = {0};
    if (!isnan(row->exclusive))
        printer_add_cost(printer, &text, row->exclusive);
    shown.exclusive = keep(texts, &text, cost_width);
    if (!isnan(row->percent))
        buffer_add_percent(&text, row->percent);
    shown.percent = keep(texts, &text, strlen("99.9%"));
    if (!isnan(row->inclusive) && row->inclusive != row->exclusive)
        printer_add_cost(printer, &text, row->inclusive);
    shown.inclusive = keep(texts, &text, cost_width);
    if (!isnan(row->copy))
        buffer_printf(&text, "#%.0f%s", row->copy, *row->copy_kind ? " " : "");
    buffer_add_text(&text, row->copy_kind);
    if (!isnan(row->vector_bits))
        buffer_printf(&text, " %.0fb", row->vector_bits);
    shown.copy = keep(texts, &text, 0);
    if (row->place.line)
        buffer_printf(&text, "%s:%u", path_base(row->place.file), row->place.line);
    shown.line = keep(texts, &text, 0);
    array_free(&text);
    return shown;
}

static void print_function(struct printer *printer, const struct assembly_row *rows, size_t count) {
    struct buffer line = {0};
    size_t cost_width = strlen("Excl.");
    for (size_t i = 0; i < count; i++) {
        printer_add_cost(printer, &line, rows[i].inclusive);
        cost_width = MAX(cost_width, line.count);
        line.count = 0;
    }
    struct names texts = {0};
    ARRAY(struct text_row) shown = {0};
    for (size_t i = 0; i < count; i++)
        array_push(&shown, make_text_row(printer, &rows[i], cost_width, &texts));
    printer_end_line(printer);
    buffer_printf(&line, "%s in %s", rows->host, path_base(rows->place.module));
    printer_put_line(printer, STYLE_BOLD, &line);
    struct table table = TABLE_OF(&shown);
    table_add(&table, "Excl.", CELL_TEXT, offsetof(struct text_row, exclusive));
    table_add(&table, "", CELL_TEXT, offsetof(struct text_row, percent));
    table_add(&table, "Incl.", CELL_TEXT, offsetof(struct text_row, inclusive));
    table_add(&table, "Loops", CELL_TEXT, offsetof(struct text_row, loops));
    table_add(&table, "Copy", CELL_TEXT, offsetof(struct text_row, copy));
    table_add(&table, "Line", CELL_TEXT, offsetof(struct text_row, line));
    table_add(&table, "Address", CELL_TEXT, offsetof(struct text_row, address));
    table_add(&table, "Instruction", CELL_TEXT, offsetof(struct text_row, text));
    table_print_text(&table, printer);
    array_free(&shown);
    names_free(&texts);
    array_free(&line);
}

static void print_text(struct printer *printer, struct metric_costs *costs,
                       const struct assembly *assembly) {
    const struct assembly_row *rows = assembly->rows.items;
    section_print_heading(printer, costs);
    for (size_t first = 0, end = 0; first < assembly->rows.count; first = end) {
        while (end < assembly->rows.count && rows[end].host == rows[first].host &&
               rows[end].place.module == rows[first].place.module)
            end++;
        print_function(printer, rows + first, end - first);
    }
}

static void print_data(struct printer *printer, struct metric_costs *costs,
                       const struct assembly *assembly) {
    struct table table = TABLE_OF(&assembly->rows);
    table_add_place(&table);
    table_add(&table, "inclusive", CELL_COST, AT(inclusive));
    table_add(&table, "exclusive", CELL_COST, AT(exclusive));
    table_add(&table, "exclusive_percent", CELL_PERCENT, AT(percent));
    table_add(&table, "address", CELL_TEXT, AT(address));
    table_add(&table, "instruction", CELL_TEXT, AT(text));
    table_add(&table, "loops", CELL_TEXT, AT(loops));
    table_add(&table, "depth", CELL_INDEX, AT(loop_depth));
    table_add(&table, "copy", CELL_COUNT, AT(copy));
    table_add(&table, "copy_kind", CELL_TEXT, AT(copy_kind));
    table_add(&table, "vector_bits", CELL_COUNT, AT(vector_bits));
    table_add_unit(&table, metric_costs_lead(costs));
    if (printer->options.is_csv) {
        table_print_csv(&table, printer);
        return;
    }
    struct json_writer json;
    section_begin_json(&json, printer, costs);
    table_print_json(&table, printer, &json, "rows");
    section_end_json(&json);
}

void report_assembly(struct printer *printer, struct answer *answer) {
    size_t most = answer->terms.rows;
    size_t left_out = most ? keep_costliest(&answer->assembly, most) : 0;
    if (answer->request.question.is_for_data) {
        print_data(printer, &answer->costs, &answer->assembly);
    } else {
        print_text(printer, &answer->costs, &answer->assembly);
        section_print_left_out(printer, left_out);
    }
}
