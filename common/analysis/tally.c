#include "analysis/tally.h"

#include "base/workers.h"

static inline void charge(struct row_sums *sums, const struct metric_costs *costs,
                          const struct view *view, struct context_cost cost) {
    const struct row *rows = view->rows.items;
    struct view_context context = view->contexts[cost.context];
    for (uint32_t row = context.opens; row != context.already_open; row = rows[row].parent)
        row_sums_at(sums, row, cost.metric)[SUMMARY_INCLUSIVE] += cost.inclusive;
    /* Own code takes the cost of a library's functions, but was not called as often as they. */
    if (cost.point != 0 && context.owner && !(context.is_hidden && cost.metric == costs->calls)) {
        double *parts = row_sums_at(sums, context.owner, cost.metric);
        parts[SUMMARY_EXCLUSIVE] += cost.point;
        if (view->has_only_own_costs || cost.context == CCT_ROOT)
            parts[SUMMARY_INCLUSIVE] += cost.point;
        uint32_t above = view->is_nested ? rows[context.owner].parent : 0;
        for (; above; above = rows[above].parent)
            row_sums_at(sums, above, cost.metric)[SUMMARY_EXCLUSIVE] += cost.point;
    }
    if (cost.context == CCT_ROOT) {
        double *total = row_sums_at(sums, 0, cost.metric);
        total[SUMMARY_INCLUSIVE] = total[SUMMARY_EXCLUSIVE] = cost.inclusive;
    }
}

struct row_sums tally_sums(const struct metric_costs *costs, const struct view *view) {
    struct row_sums sums = {0};
    for (size_t i = 0; i < costs->sums.count; i++)
        charge(&sums, costs, view, costs->sums.items[i]);
    return sums;
}

/* What a context does to the rows: whose own cost it has, and which it opens. The rows that are
 * open already follow from the nodes above. */
static uint64_t effect_of(struct view_context context) {
    return id_map_key(context.opens, context.owner * 2 + context.is_hidden);
}

struct tally_plan tally_plan_make(const struct metric_costs *costs, const struct view *view) {
    size_t count = cct_size(costs->tree);
    struct tally_plan plan = {costs, view, .node_of = allocate(count, sizeof *plan.node_of)};
    struct id_map effects = {0};
    cct_init(&plan.tree, costs->tree->scopes);
    array_push(&plan.first_contexts, CCT_ROOT);
    for (uint32_t id = 1; id < count; id++) {
        uint32_t parent = cct_parent(costs->tree, id);
        struct view_context above = view->contexts[parent];
        uint64_t effect = effect_of(view->contexts[id]);
        above.opens = 0;
        plan.node_of[id] = plan.node_of[parent];
        if (parent == CCT_ROOT || effect != effect_of(above))
            plan.node_of[id] =
                cct_child(&plan.tree, plan.node_of[parent], id_map_number(&effects, effect, NULL));
        if (plan.node_of[id] == plan.first_contexts.count)
            array_push(&plan.first_contexts, id);
    }
    id_map_free(&effects);
    cct_free_index(&plan.tree);
    for (size_t node = 0; node < cct_size(&plan.tree); node++)
        plan.tree.contexts.items[node].scope = 0;
    return plan;
}

void tally_plan_free(struct tally_plan *plan) {
    cct_free(&plan->tree);
    free(plan->node_of);
    array_free(&plan->first_contexts);
}

void tally_values(struct tally *tally, const struct tally_plan *plan,
                  const struct profile *values) {
    size_t count = values->values.count;
    array_reserve(&tally->values.values, count);
    tally->values.values.count = count;
    for (size_t i = 0; i < count; i++) {
        struct value value = values->values.items[i];
        value.context = plan->node_of[value.context];
        tally->values.values.items[i] = value;
    }
    propagation_run(&tally->propagation, &plan->tree, &plan->costs->run->dataset.metrics,
                    &tally->values);
    row_sums_clear(&tally->sums);
    for (size_t i = 0; i < tally->propagation.cells.count; i++) {
        const struct cell *cell = &tally->propagation.cells.items[i];
        charge(&tally->sums, plan->costs, plan->view,
               (struct context_cost){plan->first_contexts.items[cell->context], cell->metric,
                                     cell->point, cell->inclusive});
    }
}

bool tally_thread_set(struct tally *tally, const struct tally_plan *plan,
                      const struct thread_sets *sets, size_t set, struct error *error) {
    if (!metric_costs_load(plan->costs, sets, set, &tally->values, error))
        return false;
    tally_values(tally, plan, &tally->values);
    return true;
}

void tally_free(struct tally *tally) {
    row_sums_free(&tally->sums);
    profile_free(&tally->values);
    propagation_free(&tally->propagation);
}

unsigned tally_jobs(const struct thread_sets *sets) {
    const size_t sets_for_a_job = 32;
    const size_t most = 8;
    return MIN(workers_default_jobs(), (unsigned)MIN(sets->list.count / sets_for_a_job + 1, most));
}

struct spread_pass {
    struct tally_plan plan;
    const struct thread_sets *sets;
    struct row_spread *spread;
};

static bool tally_for_spread(void *shared, void *slot, size_t set, struct error *error) {
    const struct spread_pass *pass = shared;
    return tally_thread_set(slot, &pass->plan, pass->sets, set, error);
}

static bool add_to_spread(void *shared, void *slot, size_t set, struct error *error) {
    const struct spread_pass *pass = shared;
    const struct tally *tally = slot;
    (void)error;
    for (size_t i = 0; i < tally->sums.count; i++) {
        const struct row_cost *cost = &tally->sums.items[i];
        struct accumulator *totals =
            accumulator_table_row(&pass->spread->table, cost->row, cost->metric);
        for (size_t part = 0; part < SUMMARY_PARTS; part++) {
            accumulator_add(&totals[part], cost->parts[part]);
            if (cost->metric == pass->plan.costs->metric)
                peak_raise(&pass->spread->peaks[cost->row][part], cost->parts[part], (uint32_t)set);
        }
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
    struct spread_pass pass = {tally_plan_make(costs, view), sets, spread};
    bool done = ordered_run_jobs(&work, &pass, sets->list.count, tally_jobs(sets), error);
    tally_plan_free(&pass.plan);
    return done;
}

void row_spread_free(struct row_spread *spread) {
    accumulator_table_free(&spread->table);
    free(spread->peaks);
    spread->peaks = NULL;
}

bool tally_row_by_set(const struct metric_costs *costs, const struct view *view, uint32_t row,
                      const struct thread_sets *sets, struct row_sums *sums, struct error *error) {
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
            double *parts = row_sums_at(sums, set, value->metric);
            parts[SUMMARY_INCLUSIVE] += value->cost;
            if (view_row_owns(view, row, value->context))
                parts[SUMMARY_EXCLUSIVE] += value->cost;
        }
    }
    profile_free(&profile);
    free(is_inside);
    return done;
}
