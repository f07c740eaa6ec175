#include "analysis/metric_costs.h"

#include "metric/wait_metrics.h"

struct visits visits_list(const struct cct *tree, const bool *has_own_cost) {
    struct walk_step *steps = cct_preorder(tree, has_own_cost);
    struct visits visits = {allocate(steps[0].end, sizeof *visits.items), steps[0].end};
    for (size_t i = 0; i < visits.count; i++) {
        uint32_t context = steps[i].context;
        bool has_cost = !has_own_cost || has_own_cost[context];
        visits.items[i] = (struct visit){context, steps[i].end & INT32_MAX, has_cost};
    }
    free(steps);
    return visits;
}

static size_t count_of_metrics(const struct metric_costs *costs) {
    return metrics_count(&costs->run->dataset.metrics);
}

static void mark_operands(const struct metric_costs *costs, uint32_t metric, bool *operands) {
    if (!metric_is_derived(run_metric(costs->run, metric))) {
        operands[metric] = true;
        return;
    }
    const struct formula *formula = &costs->derived.list.items[costs->formulas[metric]].formula;
    for (size_t i = 0; i < formula->steps.count; i++) {
        const struct formula_step *step = &formula->steps.items[i];
        if (step->operation == FORMULA_METRIC)
            operands[step->metric] = metric_is_cost(run_metric(costs->run, step->metric));
    }
}

/* RETCNT will not do: it has only the returns from frames that a sample met. */
static bool counts_every_call(const struct metric *metric) {
    return metric_counts_calls(metric) && strcmp(metric_name_in_group(metric), "RETCNT") != 0;
}

static uint32_t find_stated_inclusive(const struct run *run, uint32_t metric) {
    char *name = format_string(STATED_INCLUSIVE "%s", run_metric(run, metric)->name);
    uint32_t id;
    bool is_found = metrics_find(&run->dataset.metrics, name, &id);
    free(name);
    return is_found ? id : NO_METRIC;
}

void metric_costs_set_lead(struct metric_costs *costs, uint32_t metric) {
    const char *group = run_metric(costs->run, metric)->group;
    bool shows_calls = !metric_is_about_waiting(run_metric(costs->run, metric));
    costs->metric = metric;
    costs->calls = NO_METRIC;
    costs->stated = find_stated_inclusive(costs->run, metric);
    for (uint32_t id = 0; id < count_of_metrics(costs); id++) {
        const struct metric *other = run_metric(costs->run, id);
        costs->operands[id] = false;
        if (shows_calls && id != metric && counts_every_call(other) &&
            strcmp(other->group, group) == 0)
            costs->calls = id;
    }
    mark_operands(costs, metric, costs->operands);
}

static bool bind_formulas(struct metric_costs *costs, struct error *error) {
    bool has_formula = false;
    for (size_t i = 0; i < costs->metrics.count; i++)
        has_formula |= metric_is_derived(run_metric(costs->run, costs->metrics.items[i]));
    if (has_formula && !derived_metrics_bind(&costs->derived, &costs->run->dataset.metrics, error))
        return false;
    for (uint32_t i = 0; i < costs->derived.list.count; i++)
        costs->formulas[costs->derived.list.items[i].metric] = i;
    return true;
}

static void find_wanted(struct metric_costs *costs) {
    bool wants_all = costs->metrics.count == 0;
    for (uint32_t id = 0; id < count_of_metrics(costs); id++) {
        costs->operands[id] = wants_all;
        costs->wanted[id] = wants_all || counts_every_call(run_metric(costs->run, id));
    }
    for (size_t i = 0; i < costs->metrics.count; i++) {
        uint32_t stated = find_stated_inclusive(costs->run, costs->metrics.items[i]);
        mark_operands(costs, costs->metrics.items[i], costs->wanted);
        if (stated != NO_METRIC)
            costs->wanted[stated] = true;
    }
    if (wants_all)
        return;
    metric_costs_set_lead(costs, costs->metrics.items[0]);
    counter_ratios_list(&costs->ratios, costs->run, costs->metric);
    for (size_t i = 0; i < costs->ratios.count; i++) {
        costs->wanted[costs->ratios.items[i].dividend] = true;
        costs->wanted[costs->ratios.items[i].divisor] = true;
    }
}

static bool counts(const struct metric_costs *costs, uint32_t context, uint32_t metric) {
    return costs->wanted[metric] && (!costs->contexts || costs->contexts[context]);
}

/* Only half of each cell is kept, in the same memory, since the tree may be huge. */
struct context_costs context_costs_of(const struct run *run, struct profile *own) {
    struct propagation propagation = {0};
    propagation_run(&propagation, &run->dataset.tree, &run->dataset.metrics, own);
    profile_free(own);
    size_t count = propagation.cells.count;
    char *memory = (char *)propagation.cells.items;
    for (size_t i = 0; i < count; i++) {
        struct cell cell = propagation.cells.items[i];
        struct context_cost cost = {cell.context, cell.metric, cell.point, cell.inclusive};
        memcpy(memory + i * sizeof cost, &cost, sizeof cost);
    }
    propagation.cells.items = NULL;
    propagation_free(&propagation);
    return (struct context_costs){reallocate(memory, count, sizeof(struct context_cost)), count};
}

static void propagate(struct metric_costs *costs) {
    const struct run *run = costs->run;
    bool *has_own_cost = allocate(cct_size(costs->tree), sizeof *has_own_cost);
    struct profile own = {0};
    for (size_t i = 0; i < run->sums.count; i++) {
        struct value value = run->sums.items[i];
        if (!counts(costs, value.context, value.metric))
            continue;
        array_push(&own.values, value);
        has_own_cost[value.context] = true;
        costs->has_fractions[value.metric] |= value.cost != floor(value.cost);
    }
    costs->sums = context_costs_of(run, &own);
    costs->visits = visits_list(costs->tree, has_own_cost);
    free(has_own_cost);
}

bool metric_costs_init(struct metric_costs *costs, const struct run *run,
                       const struct cost_request *request, struct error *error) {
    size_t metric_count = metrics_count(&run->dataset.metrics);
    *costs = (struct metric_costs){.run = run,
                                   .tree = &run->dataset.tree,
                                   .part_name = request->part_name,
                                   .wanted = allocate(metric_count, sizeof(bool)),
                                   .metric = NO_METRIC,
                                   .calls = NO_METRIC,
                                   .stated = NO_METRIC,
                                   .operands = allocate(metric_count, sizeof(bool)),
                                   .has_fractions = allocate(metric_count, sizeof(bool)),
                                   .formulas = allocate(metric_count, sizeof(uint32_t))};
    for (size_t i = 0; i < request->metric_count; i++)
        array_push(&costs->metrics, request->metrics[i]);
    if (request->contexts) {
        costs->contexts = allocate(cct_size(costs->tree), sizeof(bool));
        memcpy(costs->contexts, request->contexts, cct_size(costs->tree) * sizeof(bool));
    }
    if (!bind_formulas(costs, error))
        return false;
    find_wanted(costs);
    propagate(costs);
    return true;
}

void metric_costs_free(struct metric_costs *costs) {
    array_free(&costs->metrics);
    free(costs->contexts);
    free(costs->wanted);
    array_free(&costs->ratios);
    free(costs->operands);
    free(costs->sums.items);
    visits_free(&costs->visits);
    free(costs->has_fractions);
    derived_metrics_free(&costs->derived);
    free(costs->formulas);
    *costs = (struct metric_costs){0};
}

bool metric_costs_are_whole(const struct metric_costs *costs) {
    for (uint32_t id = 0; id < count_of_metrics(costs); id++) {
        if (costs->operands[id] && costs->has_fractions[id])
            return false;
    }
    return costs->metric == NO_METRIC || metric_has_shares(metric_costs_lead(costs));
}

double metric_costs_value(struct metric_costs *costs, const struct row_sums *sums, uint32_t key,
                          uint32_t metric, enum summary_part part) {
    if (!metric_is_derived(run_metric(costs->run, metric)))
        return row_sums_get(sums, key, metric, part);
    double value;
    if (derived_metrics_evaluate(&costs->derived, costs->formulas[metric], row_sums_operand, sums,
                                 key, part, &value))
        return value;
    return NAN;
}

double metric_costs_total_of(struct metric_costs *costs, uint32_t metric) {
    struct row_sums roots = {0};
    for (size_t i = 0; i < costs->sums.count; i++) {
        const struct context_cost *cost = &costs->sums.items[i];
        if (cost->context == CCT_ROOT)
            row_sums_at(&roots, 0, cost->metric)[SUMMARY_INCLUSIVE] = cost->inclusive;
    }
    double total = metric_costs_value(costs, &roots, 0, metric, SUMMARY_INCLUSIVE);
    row_sums_free(&roots);
    return total;
}

bool metric_costs_load(const struct metric_costs *costs, const struct thread_sets *sets, size_t set,
                       struct profile *profile, struct error *error) {
    const struct thread_set *loaded = &sets->list.items[set];
    profile->values.count = 0;
    for (size_t i = loaded->first; i < loaded->first + loaded->count; i++) {
        const struct run_thread *thread = sets->threads.items[i];
        if (!spool_load_values(&costs->run->spool, thread->values, profile, error) ||
            !spool_load_values(&costs->run->spool, thread->blame, profile, error))
            return false;
    }
    size_t kept = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        struct value value = profile->values.items[i];
        if (counts(costs, value.context, value.metric) && value.cost != 0)
            profile->values.items[kept++] = value;
    }
    profile->values.count = kept;
    return true;
}

bool *contexts_of_activity(const struct run *run, struct activity_choice choice) {
    bool *contexts = allocate(cct_size(&run->dataset.tree), sizeof *contexts);
    for (uint32_t context = 0; context < cct_size(&run->dataset.tree); context++)
        contexts[context] = activity_is_chosen(&run->activities, choice, context);
    return contexts;
}
