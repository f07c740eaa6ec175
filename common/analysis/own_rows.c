#include "analysis/own_rows.h"

#include "base/file.h"
#include "cct/block_mix.h"
#include "cct/made_up_names.h"

bool own_code_calls_libraries(const struct metric_costs *costs) {
    const double least_share = 0.01;
    double total = 0;
    double charged = 0;
    for (size_t i = 0; i < costs->sums.count; i++) {
        const struct context_cost *cell = &costs->sums.items[i];
        double cost = costs->operands[cell->metric] ? fabs(cell->point) : 0;
        total += cost;
        charged += context_is_charged(&costs->run->own, cell->context) ? cost : 0;
    }
    return charged > least_share * total;
}

/* The costs of a row's parts, such as its calls, and the greatest of them. */
struct row_parts {
    struct id_map numbers; /* from row and part */
    ARRAY(double) costs;   /* by that number */
    struct costliest_part {
        uint32_t part;
        double cost;
    } * of_row;
};

static void add_to_part(struct row_parts *parts, uint32_t row, uint32_t part, double cost) {
    uint32_t number = id_map_number(&parts->numbers, id_map_key(row, part), NULL);
    array_extend(&parts->costs, (size_t)number + 1);
    double sum = parts->costs.items[number] += cost;
    if (sum > parts->of_row[row].cost)
        parts->of_row[row] = (struct costliest_part){part, sum};
}

static void row_parts_free(struct row_parts *parts) {
    id_map_free(&parts->numbers);
    array_free(&parts->costs);
    free(parts->of_row);
}

struct call_finder {
    const struct run *run;
    struct view *view;
    uint32_t *names; /* by function: the id in the view's names of what a programmer calls it */
};

/* What the instruction above a frame calls it, or NULL. */
static const char *imported_name(const struct cct *tree, uint32_t frame) {
    const char *mix = cct_name(tree, scope_mix(cct_scope(tree, cct_parent(tree, frame))));
    return text_starts_with(mix, MIX_OF_CALL) ? mix + strlen(MIX_OF_CALL) : NULL;
}

/* 0 unless the context lies in a library that own code has called. */
static uint32_t call_name(struct call_finder *finder, uint32_t context) {
    const struct cct *tree = &finder->run->dataset.tree;
    uint32_t call = own_code_call(&finder->run->own, context);
    uint32_t function = call ? run_function(finder->run, call) : 0;
    if (!function || finder->names[function])
        return finder->names[function];
    struct place place = run_function_place(finder->run, function);
    bool is_nameless =
        procedure_name_is_made_up(place.name) || cct_scope(tree, call)->kind == SCOPE_INSTRUCTION;
    const char *called = is_nameless ? imported_name(tree, call) : place.name;
    struct buffer name = {0};
    if (!called && *place.module)
        buffer_add_text(&name, path_base(place.module));
    else
        buffer_add_library_call(&name, called ? called : place.name);
    uint32_t id = names_add(&finder->view->names, buffer_text(&name));
    finder->names[function] = is_nameless ? 0 : id; /* several names may lead to one without */
    array_free(&name);
    return id;
}

/* Adds the cost of each call to its row; or, given each row's costliest, that of its lines. */
static struct row_parts add_up_parts(struct call_finder *finder, const struct metric_costs *costs,
                                     const struct row_parts *calls) {
    struct row_parts parts = {.of_row = allocate(finder->view->rows.count, sizeof *parts.of_row)};
    for (size_t i = 0; i < costs->sums.count; i++) {
        const struct context_cost *cell = &costs->sums.items[i];
        if (cell->metric != costs->metric || !(cell->point > 0))
            continue;
        uint32_t row = finder->view->contexts[cell->context].owner;
        uint32_t call = row ? call_name(finder, cell->context) : 0;
        if (call && !calls) {
            add_to_part(&parts, row, call, cell->point);
        } else if (call && call == calls->of_row[row].part) {
            uint32_t line = own_code_line(&finder->run->own, costs->tree, cell->context);
            add_to_part(&parts, row, cct_scope_id(costs->tree, line), cell->point);
        }
    }
    return parts;
}

static bool has_calls(const struct query *query, const struct metric_costs *costs) {
    return costs->metric != NO_METRIC && view_is_own_code(&query->view, costs->run) &&
           view_is_flat(query->view.kind) && !query->is_by_set;
}

void own_rows_name_calls(struct result *result, const struct query *query,
                         const struct metric_costs *costs) {
    const struct run *run = costs->run;
    if (!has_calls(query, costs))
        return;
    struct call_finder finder = {run, &result->view,
                                 allocate(run_function_count(run), sizeof *finder.names)};
    struct row_parts calls = add_up_parts(&finder, costs, NULL);
    struct row_parts lines = add_up_parts(&finder, costs, &calls);
    for (size_t i = 0; i < result->rows.count; i++) {
        struct result_row *row = &result->rows.items[i];
        struct costliest_part call = calls.of_row[row->key];
        row->place.library_call = call.part ? names_get(&result->view.names, call.part) : "";
        row->place.library_percent = call.part ? percent_of(call.cost, row->exclusive.sum) : NAN;
        const struct scope *line = scopes_get(costs->tree->scopes, lines.of_row[row->key].part);
        if (query->view.kind == VIEW_FUNCTION && row->place.library_percent > 50 && line->line &&
            *run_source_file(run, line)) {
            row->place.file = run_source_file(run, line);
            row->place.line = line->line;
        }
    }
    row_parts_free(&calls);
    row_parts_free(&lines);
    free(finder.names);
}

void own_rows_add_columns(struct table *table, const struct query *query,
                          const struct metric_costs *costs) {
    if (!has_calls(query, costs))
        return;
    table_add(table, "library_call", CELL_TEXT, offsetof(struct place, library_call));
    table_add(table, "library_percent", CELL_PERCENT, offsetof(struct place, library_percent));
}
