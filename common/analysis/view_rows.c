#include "analysis/view_rows.h"

static struct place as_row(struct place place, struct row row) {
    place.function = row.function;
    place.parent = row.parent;
    place.depth = row.depth;
    place.activity = row.activity;
    place.is_inlined = row.is_inlined;
    place.is_loop = row.is_loop;
    place.is_line = row.is_line;
    return place;
}

struct place row_place(const struct run *run, struct row row) {
    struct place place = run_function_place(run, row.function);
    if (row.source == ROW_OF_SCOPE) {
        const struct scope *scope = scopes_get(&run->dataset.scopes, row.scope);
        bool has_source = run_has_source(run, scope);
        place.file = has_source ? run_source_file(run, scope) : "";
        place.line = has_source ? scope->line : 0;
        place.address = !has_source && scope->kind == SCOPE_LOOP ? scope->address : 0;
    }
    return as_row(place, row);
}

struct place rows_place(const struct rows *rows, uint32_t row) {
    struct row found = rows->items[row];
    return found.source == ROW_OF_PLACE ? as_row(rows->places.items[found.place], found)
                                        : row_place(rows->run, found);
}

void rows_set_place(struct rows *rows, size_t row, struct place place) {
    array_extend(rows, row + 1);
    size_t position =
        rows->items[row].source == ROW_OF_PLACE ? rows->items[row].place : rows->places.count;
    array_extend(&rows->places, position + 1);
    rows->places.items[position] = place;
    rows->items[row] = (struct row){.parent = place.parent,
                                    .depth = place.depth,
                                    .function = place.function,
                                    .place = (uint32_t)position,
                                    .source = ROW_OF_PLACE,
                                    .activity = place.activity,
                                    .is_inlined = place.is_inlined,
                                    .is_loop = place.is_loop,
                                    .is_line = place.is_line};
}
