#include "analysis/tally.h"

#include "base/workers.h"

static inline void open_rows(struct row_sums *sums, const struct view *view, uint32_t opens,
                             uint32_t already_open, uint32_t metric, double inclusive) {
    for (uint32_t row = opens; row != already_open; row = view->rows.items[row].parent)
        row_sums_at(sums, row, metric)[SUMMARY_INCLUSIVE] += inclusive;
}

static ALWAYS_INLINE void charge_owner(struct row_sums *sums, const struct metric_costs *costs,
                                       const struct view *view, struct value own) {
    struct view_context context = view->contexts[own.context];
    /* Own code takes the cost of a library's functions, but was not called as often as they. */
    if (own.cost == 0 || !context.owner || (context.is_hidden && own.metric == costs->calls))
        return;
    double *parts = row_sums_at(sums, context.owner, own.metric);
    parts[SUMMARY_EXCLUSIVE] += own.cost;
    if (view->has_only_own_costs || own.context == CCT_ROOT)
        parts[SUMMARY_INCLUSIVE] += own.cost;
    uint32_t above = view->is_nested ? view->rows.items[context.owner].parent : 0;
    for (; above; above = view->rows.items[above].parent)
        row_sums_at(sums, above, own.metric)[SUMMARY_EXCLUSIVE] += own.cost;
}

static void set_total(struct row_sums *sums, uint32_t metric, double total) {
    double *parts = row_sums_at(sums, 0, metric);
    parts[SUMMARY_INCLUSIVE] = parts[SUMMARY_EXCLUSIVE] = total;
}

struct row_sums tally_sums(const struct metric_costs *costs, const struct view *view) {
    struct row_sums sums = {0};
    for (size_t i = 0; i < costs->sums.count; i++) {
        struct context_cost cost = costs->sums.items[i];
        struct view_context context = view->contexts[cost.context];
        open_rows(&sums, view, context.opens, context.already_open, cost.metric, cost.inclusive);
        charge_owner(&sums, costs, view, (struct value){cost.context, cost.metric, {cost.point}});
        if (cost.context == CCT_ROOT)
            set_total(&sums, cost.metric, cost.inclusive);
    }
    return sums;
}

struct tally_plan tally_plan_make(const struct metric_costs *costs, const struct view *view) {
    size_t count = cct_size(costs->tree);
    struct tally_plan plan = {costs, view, .node_of = allocate(count, sizeof *plan.node_of)};
    struct cct known; /* the nodes, with rows in place of scopes */
    cct_init(&known, NULL);
    array_extend(&plan.nodes, 1);
    for (uint32_t id = 1; id < count; id++) {
        struct view_context context = view->contexts[id];
        uint32_t parent = plan.node_of[cct_parent(costs->tree, id)];
        bool opens = context.opens != context.already_open;
        plan.node_of[id] = opens ? cct_child(&known, parent, context.opens) : parent;
        if (plan.node_of[id] == plan.nodes.count)
            array_push(&plan.nodes,
                       (struct tally_node){parent, context.opens, context.already_open});
    }
    cct_free(&known);
    return plan;
}

void tally_plan_free(struct tally_plan *plan) {
    array_free(&plan->nodes);
    free(plan->node_of);
}

/* Takes the nodes that the values reach from the last to the first, so each is complete. */
static void tally_metric(struct tally *tally, const struct tally_plan *plan,
                         const struct value *values, size_t count) {
    uint32_t metric = values->metric;
    double *below = tally->below.items;
    uint64_t *is_reached = tally->is_reached.items;
    uint32_t last = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t node = plan->node_of[values[i].context];
        below[node] += values[i].cost;
        is_reached[node / 64] |= UINT64_C(1) << node % 64;
        last = MAX(last, node);
    }
    for (uint32_t word = last / 64 + 1; word-- > 0;) {
        for (uint64_t bits = is_reached[word]; bits > (word == 0);) {
            unsigned bit = 63 - (unsigned)__builtin_clzll(bits);
            struct tally_node node = plan->nodes.items[word * 64 + bit];
            double inclusive = below[word * 64 + bit];
            below[word * 64 + bit] = 0;
            below[node.parent] += inclusive;
            is_reached[node.parent / 64] |= UINT64_C(1) << node.parent % 64;
            bits |= (uint64_t)(node.parent / 64 == word) << node.parent % 64;
            bits ^= UINT64_C(1) << bit;
            open_rows(&tally->sums, plan->view, node.opens, node.already_open, metric, inclusive);
        }
        is_reached[word] = 0;
    }
    for (size_t i = 0; !plan->is_inclusive_only && i < count; i++)
        charge_owner(&tally->sums, plan->costs, plan->view, values[i]);
    set_total(&tally->sums, metric, below[0]);
    below[0] = 0;
}

void tally_same_set(struct tally *tally, const struct tally_plan *plan, const struct tally *other) {
    array_extend(&tally->below, plan->nodes.count);
    array_extend(&tally->is_reached, plan->nodes.count / 64 + 1);
    row_sums_clear(&tally->sums);
    size_t start = 0;
    for (uint32_t metric = 0; metric < other->order.ends.count; metric++) {
        size_t end = other->order.ends.items[metric];
        if (end > start && metric_is_cost(run_metric(plan->costs->run, metric)))
            tally_metric(tally, plan, other->values + start, end - start);
        start = end;
    }
}

bool tally_thread_set(struct tally *tally, const struct tally_plan *plan,
                      const struct thread_sets *sets, size_t set, struct error *error) {
    if (!metric_costs_load(plan->costs, sets, set, &tally->profile, error))
        return false;
    size_t metric_count = metrics_count(&plan->costs->run->dataset.metrics);
    tally->values = metric_order_sort(&tally->order, metric_count, &tally->profile);
    tally_same_set(tally, plan, tally);
    return true;
}

void tally_free(struct tally *tally) {
    row_sums_free(&tally->sums);
    profile_free(&tally->profile);
    metric_order_free(&tally->order);
    array_free(&tally->below);
    array_free(&tally->is_reached);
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
                                             .free_slot = free_slot};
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
