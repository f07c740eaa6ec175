#include "analysis/tally.h"

#include "base/workers.h"

void tally_init(struct tally *tally, const struct metric_costs *costs, const struct view *view) {
    *tally = (struct tally){costs, view, .positions = allocate(view->rows.count, sizeof(uint32_t))};
}

void tally_free(struct tally *tally) {
    array_free(&tally->list);
    free(tally->positions);
    profile_free(&tally->values);
    propagation_free(&tally->propagation);
}

static inline double *parts_of(struct tally *tally, uint32_t row, uint32_t metric) {
    if (!tally->positions[row]) {
        array_push(&tally->list, (struct row_cost){.row = row, .metric = metric});
        tally->positions[row] = (uint32_t)tally->list.count;
    }
    return tally->list.items[tally->positions[row] - 1].parts;
}

static inline void charge_cell(struct tally *tally, const struct cell *cell) {
    const struct view *view = tally->view;
    const struct place *rows = view->rows.items;
    const struct view_context *context = &view->contexts[cell->context];
    for (uint32_t row = context->opens; row != context->already_open; row = rows[row].parent)
        parts_of(tally, row, cell->metric)[SUMMARY_INCLUSIVE] += cell->inclusive;
    /* Own code takes the cost of a library's functions, but was not called as often as they. */
    if (cell->point == 0 || !context->owner ||
        (context->is_hidden && cell->metric == tally->costs->calls))
        return;
    double *parts = parts_of(tally, context->owner, cell->metric);
    parts[SUMMARY_EXCLUSIVE] += cell->point;
    if (view->has_only_own_costs || cell->context == CCT_ROOT)
        parts[SUMMARY_INCLUSIVE] += cell->point;
    uint32_t above = view->is_nested ? rows[context->owner].parent : 0;
    for (; above; above = rows[above].parent)
        parts_of(tally, above, cell->metric)[SUMMARY_EXCLUSIVE] += cell->point;
}

/* The root ends each metric's cells. */
static void charge_cells(struct tally *tally, const struct propagation *propagation) {
    size_t finished = 0;
    tally->list.count = 0;
    for (size_t i = 0; i < propagation->cells.count; i++) {
        const struct cell *cell = &propagation->cells.items[i];
        charge_cell(tally, cell);
        if (cell->context != CCT_ROOT)
            continue;
        double *total = parts_of(tally, 0, cell->metric);
        total[SUMMARY_INCLUSIVE] = cell->inclusive;
        total[SUMMARY_EXCLUSIVE] = cell->inclusive;
        for (; finished < tally->list.count; finished++)
            tally->positions[tally->list.items[finished].row] = 0;
    }
}

bool tally_thread_set(struct tally *tally, const struct thread_sets *sets, size_t set,
                      struct error *error) {
    const struct metric_costs *costs = tally->costs;
    if (!metric_costs_load(costs, sets, set, &tally->values, error))
        return false;
    propagation_run(&tally->propagation, costs->tree, &costs->run->dataset.metrics, &tally->values);
    charge_cells(tally, &tally->propagation);
    return true;
}

void tally_same_set(struct tally *tally, const struct tally *other) {
    charge_cells(tally, &other->propagation);
}

unsigned tally_jobs(const struct thread_sets *sets) {
    const size_t sets_for_a_job = 32;
    const size_t most = 8;
    return MIN(workers_default_jobs(), (unsigned)MIN(sets->list.count / sets_for_a_job + 1, most));
}

void tally_add_to_table(const struct tally *tally, struct accumulator_table *table) {
    for (size_t i = 0; i < tally->list.count; i++)
        row_cost_add(&tally->list.items[i], table, tally->list.items[i].row);
}

struct accumulator_table tally_sums(const struct metric_costs *costs, const struct view *view) {
    struct accumulator_table table = {.width = SUMMARY_PARTS};
    struct tally tally;
    tally_init(&tally, costs, view);
    charge_cells(&tally, &costs->sums);
    tally_add_to_table(&tally, &table);
    tally_free(&tally);
    return table;
}

struct spread_pass {
    const struct metric_costs *costs;
    const struct view *view;
    const struct thread_sets *sets;
    struct row_spread *spread;
};

static bool tally_for_spread(void *shared, void *slot, size_t set, struct error *error) {
    const struct spread_pass *pass = shared;
    struct tally *tally = slot;
    if (!tally->view)
        tally_init(tally, pass->costs, pass->view);
    return tally_thread_set(tally, pass->sets, set, error);
}

static bool add_to_spread(void *shared, void *slot, size_t set, struct error *error) {
    struct row_spread *spread = ((struct spread_pass *)shared)->spread;
    const struct tally *tally = slot;
    (void)error;
    for (size_t i = 0; i < tally->list.count; i++) {
        const struct row_cost *cost = &tally->list.items[i];
        for (size_t part = 0; cost->metric == tally->costs->metric && part < SUMMARY_PARTS; part++)
            peak_raise(&spread->peaks[cost->row][part], cost->parts[part], (uint32_t)set);
        row_cost_add(cost, &spread->table, cost->row);
    }
    return true;
}

static void free_slot(void *slot) {
    tally_free(slot);
}

bool tally_spread(const struct metric_costs *costs, const struct view *view,
                  const struct thread_sets *sets, struct row_spread *spread, struct error *error) {
    static const struct ordered_work work = {sizeof(struct tally), tally_for_spread, add_to_spread,
                                             free_slot};
    *spread = (struct row_spread){.table.width = SUMMARY_PARTS,
                                  .peaks = allocate(view->rows.count, sizeof *spread->peaks)};
    struct spread_pass pass = {costs, view, sets, spread};
    return ordered_run_jobs(&work, &pass, sets->list.count, tally_jobs(sets), error);
}

void row_spread_free(struct row_spread *spread) {
    accumulator_table_free(&spread->table);
    free(spread->peaks);
    spread->peaks = NULL;
}

bool tally_row_by_set(const struct metric_costs *costs, const struct view *view, uint32_t row,
                      const struct thread_sets *sets, struct accumulator_table *table,
                      struct error *error) {
    bool *is_inside = view_contexts_of_row(view, costs->tree, row);
    struct profile profile = {0};
    bool done = true;
    for (uint32_t set = 0; done && set < sets->list.count; set++) {
        done = metric_costs_load(costs, sets, set, &profile, error);
        for (size_t i = 0; done && i < profile.values.count; i++) {
            const struct value *value = &profile.values.items[i];
            if (!is_inside[value->context] ||
                !metric_is_cost(run_metric(costs->run, value->metric)))
                continue;
            struct accumulator *parts = accumulator_table_row(table, set, value->metric);
            parts[SUMMARY_INCLUSIVE].sum += value->cost;
            if (view_row_owns(view, row, value->context))
                parts[SUMMARY_EXCLUSIVE].sum += value->cost;
        }
    }
    profile_free(&profile);
    free(is_inside);
    return done;
}
