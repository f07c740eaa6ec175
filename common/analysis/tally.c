#include "analysis/tally.h"

struct row_cost {
    double parts[SUMMARY_PARTS];
    bool is_listed;
};

/* Gathers one metric of one observation, and hands each row that it touched to `take`. */
struct tally {
    const struct view *view;
    void (*take)(const struct tally *tally, uint32_t row, uint32_t metric, const double *parts);
    struct accumulator_table *table;
    uint32_t (*peaks)[SUMMARY_PARTS];
    uint32_t unit;
    struct row_cost *costs; /* by row; all zero between metrics */
    uint32_t *listed;
    size_t listed_count;
};

static void tally_begin(struct tally *tally) {
    tally->costs = allocate(tally->view->rows.count, sizeof *tally->costs);
    tally->listed = allocate(tally->view->rows.count, sizeof *tally->listed);
}

static void tally_end(struct tally *tally) {
    free(tally->costs);
    free(tally->listed);
}

static inline void charge(struct tally *tally, uint32_t row, enum summary_part part, double cost) {
    struct row_cost *total = &tally->costs[row];
    if (!total->is_listed)
        tally->listed[tally->listed_count++] = row;
    total->is_listed = true;
    total->parts[part] += cost;
}

/* The root ends a metric's cells. */
static void finish_metric(struct tally *tally, const struct cell *root) {
    uint32_t owner = tally->view->contexts[CCT_ROOT].owner;
    if (owner)
        charge(tally, owner, SUMMARY_INCLUSIVE, root->point);
    charge(tally, 0, SUMMARY_INCLUSIVE, root->inclusive);
    charge(tally, 0, SUMMARY_EXCLUSIVE, root->inclusive);
    for (size_t i = 0; i < tally->listed_count; i++) {
        uint32_t row = tally->listed[i];
        tally->take(tally, row, root->metric, tally->costs[row].parts);
        tally->costs[row] = (struct row_cost){0};
    }
    tally->listed_count = 0;
}

static void add_cells(struct tally *tally, const struct propagation *propagation) {
    const struct view *view = tally->view;
    const struct place *rows = view->rows.items;
    for (size_t i = 0; i < propagation->cells.count; i++) {
        const struct cell *cell = &propagation->cells.items[i];
        const struct view_context *context = &view->contexts[cell->context];
        for (uint32_t row = context->opens; row != context->already_open; row = rows[row].parent)
            charge(tally, row, SUMMARY_INCLUSIVE, cell->inclusive);
        for (uint32_t row = cell->point != 0 ? context->owner : 0; row;
             row = view->is_nested ? rows[row].parent : 0)
            charge(tally, row, SUMMARY_EXCLUSIVE, cell->point);
        if (cell->context == CCT_ROOT)
            finish_metric(tally, cell);
    }
}

static void take_row(const struct tally *tally, uint32_t row, uint32_t metric,
                     const double *parts) {
    struct accumulator *totals = accumulator_table_row(tally->table, row, metric);
    for (size_t part = 0; part < SUMMARY_PARTS; part++) {
        if (tally->peaks && parts[part] != 0 &&
            (totals[part].count == 0 || parts[part] > totals[part].greatest))
            tally->peaks[row][part] = tally->unit;
        accumulator_add(&totals[part], parts[part]);
    }
}

static void take_for_unit(const struct tally *tally, uint32_t row, uint32_t metric,
                          const double *parts) {
    take_row(tally, row ? tally->unit + 1 : 0, metric, parts);
}

void tally_cells(const struct view *view, const struct propagation *cells,
                 struct accumulator_table *table) {
    struct tally tally = {.view = view, .take = take_row, .table = table};
    tally_begin(&tally);
    add_cells(&tally, cells);
    tally_end(&tally);
}

static bool add_units(struct tally *tally, const struct inquiry *inquiry, const struct units *units,
                      struct error *error) {
    struct profile values = {0};
    struct propagation propagation = {0};
    bool done = true;
    tally_begin(tally);
    for (tally->unit = 0; done && tally->unit < units->list.count; tally->unit++) {
        done = units_read(units, tally->unit, inquiry->run, inquiry->operands, &values, error);
        propagation_run(&propagation, inquiry->tree, &inquiry->run->dataset.metrics, &values);
        add_cells(tally, &propagation);
    }
    tally_end(tally);
    propagation_free(&propagation);
    profile_free(&values);
    return done;
}

bool tally_spread(const struct inquiry *inquiry, const struct view *view, const struct units *units,
                  struct spread *spread, struct error *error) {
    *spread = (struct spread){.table.width = SUMMARY_PARTS,
                              .peaks = allocate(view->rows.count, sizeof *spread->peaks)};
    struct tally tally = {view, take_row, &spread->table, .peaks = spread->peaks};
    return add_units(&tally, inquiry, units, error);
}

bool tally_by_unit(const struct inquiry *inquiry, const struct view *view,
                   const struct units *units, struct accumulator_table *table,
                   struct error *error) {
    struct tally tally = {view, take_for_unit, .table = table};
    return add_units(&tally, inquiry, units, error);
}

void spread_free(struct spread *spread) {
    accumulator_table_free(&spread->table);
    free(spread->peaks);
}
