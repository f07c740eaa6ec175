#include "browse/tallies.h"

#include "base/message.h"

static bool is_worth_showing(const struct run *run, uint32_t id) {
    const struct metric *metric = run_metric(run, id);
    return metric->visibility != METRIC_INVISIBLE && metric_adds_up(metric) &&
           (run->totals.items[id] != 0 || metric_is_derived(metric));
}

static bool make_costs(struct tallies *tallies, struct zoom *zoom, struct error *error) {
    struct cost_request request = {tallies->metrics.items, tallies->metrics.count,
                                   .contexts = zoom->contexts};
    return metric_costs_init(&zoom->costs, tallies->run, &request, error);
}

bool tallies_init(struct tallies *tallies, const struct run *run, uint32_t metric,
                  struct error *error) {
    *tallies = (struct tallies){.run = run};
    for (uint32_t id = 0; id < metrics_count(&run->dataset.metrics); id++) {
        if (id == metric || is_worth_showing(run, id))
            array_push(&tallies->metrics, id);
    }
    array_push(&tallies->zooms, allocate(1, sizeof(struct zoom)));
    if (!make_costs(tallies, tallies->zooms.items[0], error))
        return false;
    tallies_set_metric(tallies, metric);
    return true;
}

static void forget_sums(struct zoom *zoom, enum view_kind kind) {
    accumulator_table_free(&zoom->sums[kind]);
    zoom->sums[kind] = (struct accumulator_table){0};
}

static void forget_view(struct tallies *tallies, enum view_kind kind) {
    for (size_t i = 0; i < tallies->zooms.count; i++)
        forget_sums(tallies->zooms.items[i], kind);
    view_free(&tallies->views[kind]);
    cct_children_free(&tallies->children[kind]);
    tallies->children[kind] = (struct cct_children){0};
}

void tallies_zoom_back(struct tallies *tallies, size_t count) {
    for (; tallies->zooms.count > count; tallies->zooms.count--) {
        struct zoom *zoom = array_last(&tallies->zooms);
        for (enum view_kind kind = 0; kind < (enum view_kind)VIEW_KINDS; kind++)
            forget_sums(zoom, kind);
        metric_costs_free(&zoom->costs);
        free(zoom->name);
        free(zoom->contexts);
        free(zoom);
        tallies->version++;
    }
}

void tallies_free(struct tallies *tallies) {
    tallies_zoom_back(tallies, 0);
    for (enum view_kind kind = 0; kind < (enum view_kind)VIEW_KINDS; kind++)
        forget_view(tallies, kind);
    array_free(&tallies->zooms);
    array_free(&tallies->metrics);
}

void tallies_set_metric(struct tallies *tallies, uint32_t metric) {
    tallies->metric = metric;
    metric_costs_set_lead(tallies_whole_costs(tallies), metric);
    tallies->total = metric_costs_total(tallies_whole_costs(tallies));
    tallies->version++;
}

void tallies_set_callers(struct tallies *tallies, uint32_t function, unsigned levels) {
    forget_view(tallies, VIEW_CALLERS);
    tallies->callers = (struct view_request){VIEW_CALLERS, .function = function, .levels = levels};
}

/* The formulas have been bound once, and the spool is the process's own. So only a failing machine
 * leads to a failure here, as when memory runs out. */
static struct metric_costs *costs_of(struct tallies *tallies, struct zoom *zoom) {
    struct error error;
    if (!zoom->costs.run && !make_costs(tallies, zoom, &error))
        die(&error);
    metric_costs_set_lead(&zoom->costs, tallies->metric);
    return &zoom->costs;
}

static struct accumulator_table sum_set(struct tallies *tallies, struct zoom *zoom,
                                        const struct view *view) {
    struct accumulator_table sums = {.width = SUMMARY_PARTS};
    struct metric_costs *costs = costs_of(tallies, zoom);
    struct thread_sets sets;
    struct tally tally;
    struct error error;
    metric_costs_set_lead(costs, zoom->set_metric);
    thread_sets_list(&sets, tallies->run, costs->operands, zoom->across);
    metric_costs_set_lead(costs, tallies->metric);
    tally_init(&tally, costs, view);
    if (!tally_thread_set(&tally, &sets, zoom->set, &error))
        die(&error);
    tally_add_to_table(&tally, &sums);
    tally_free(&tally);
    thread_sets_free(&sets);
    return sums;
}

struct metric_costs *tallies_costs(struct tallies *tallies) {
    return costs_of(tallies, array_last(&tallies->zooms));
}

const struct view *tallies_view(struct tallies *tallies, enum view_kind kind) {
    struct view *view = &tallies->views[kind];
    if (view->contexts)
        return view;
    struct view_request request = {kind, .has_loops = kind == VIEW_PATHS};
    view_build(view, tallies->run, &tallies_whole_costs(tallies)->visits,
               kind == VIEW_CALLERS ? &tallies->callers : &request);
    if (view_is_tree(kind))
        tallies->children[kind] = view_children(view);
    return view;
}

static struct zoom *zoom_for(const struct tallies *tallies, enum view_kind kind) {
    struct zoom *const *zoom = &array_last(&tallies->zooms);
    while (kind == VIEW_PATHS && (*zoom)->is_subtree)
        zoom--;
    return *zoom;
}

static const struct accumulator_table *sums_of(struct tallies *tallies, enum view_kind kind) {
    struct zoom *zoom = zoom_for(tallies, kind);
    if (!zoom->sums[kind].width) {
        const struct view *view = tallies_view(tallies, kind);
        zoom->sums[kind] = zoom->is_of_set ? sum_set(tallies, zoom, view)
                                           : tally_sums(costs_of(tallies, zoom), view);
    }
    return &zoom->sums[kind];
}

bool tallies_prepare(struct tallies *tallies, enum view_kind kind) {
    struct zoom *zoom = zoom_for(tallies, kind);
    if (!tallies->views[kind].contexts)
        tallies_view(tallies, kind);
    else if (!zoom->costs.run)
        costs_of(tallies, zoom);
    else if (!zoom->sums[kind].width)
        sums_of(tallies, kind);
    else
        return false;
    return true;
}

static double value_of(struct tallies *tallies, enum view_kind kind, uint32_t row, uint32_t metric,
                       enum summary_part part) {
    return metric_costs_value(tallies_whole_costs(tallies), sums_of(tallies, kind), row, metric,
                              part);
}

double tallies_value(struct tallies *tallies, enum view_kind kind, uint32_t row,
                     enum summary_part part) {
    return value_of(tallies, kind, row, tallies->metric, part);
}

double tallies_calls(struct tallies *tallies, enum view_kind kind, uint32_t row) {
    uint32_t calls = tallies_whole_costs(tallies)->calls;
    return calls == NO_METRIC ? 0 : value_of(tallies, kind, row, calls, SUMMARY_EXCLUSIVE);
}

/* A formula can be 0 for a call and not for its callees, so it is its operands that count. */
bool tallies_has_cost(struct tallies *tallies, enum view_kind kind, uint32_t row) {
    const bool *operands = tallies_whole_costs(tallies)->operands;
    if (operands[tallies->metric])
        return tallies_value(tallies, kind, row, SUMMARY_INCLUSIVE) != 0 ||
               tallies_value(tallies, kind, row, SUMMARY_EXCLUSIVE) != 0 ||
               tallies_calls(tallies, kind, row) != 0;
    for (uint32_t id = 0; id < metrics_count(&tallies->run->dataset.metrics); id++) {
        if (operands[id] && value_of(tallies, kind, row, id, SUMMARY_INCLUSIVE) != 0)
            return true;
    }
    return false;
}

double tallies_zoomed_total(struct tallies *tallies) {
    const struct zoom *zoom = tallies_zoom(tallies);
    if (zoom->is_subtree)
        return tallies_value(tallies, VIEW_PATHS, zoom->tree_root, SUMMARY_INCLUSIVE);
    return zoom->name ? tallies_value(tallies, VIEW_FUNCTION, 0, SUMMARY_INCLUSIVE)
                      : tallies->total;
}

/* Takes over `contexts`, which may be NULL. */
static struct zoom *push_zoom(struct tallies *tallies, const char *name, bool *contexts) {
    const struct zoom *outer = tallies_zoom(tallies);
    size_t count = cct_size(&tallies->run->dataset.tree);
    if (outer->contexts && !contexts)
        contexts = memcpy(allocate(count, sizeof(bool)), outer->contexts, count * sizeof(bool));
    for (size_t context = 0; outer->contexts && context < count; context++)
        contexts[context] &= outer->contexts[context];
    struct zoom *zoom = allocate(1, sizeof *zoom);
    *zoom = (struct zoom){
        .name = outer->name ? format_string("%s > %s", outer->name, name) : copy_string(name),
        .contexts = contexts,
        .tree_root = outer->tree_root,
        .is_of_set = outer->is_of_set,
        .set = outer->set,
        .across = outer->across,
        .set_metric = outer->set_metric,
    };
    array_push(&tallies->zooms, zoom);
    tallies->version++;
    return zoom;
}

void tallies_zoom_to_contexts(struct tallies *tallies, const char *name, bool *contexts) {
    push_zoom(tallies, name, contexts);
}

void tallies_zoom_to_row(struct tallies *tallies, const char *name, enum view_kind kind,
                         uint32_t row) {
    const struct cct *tree = &tallies->run->dataset.tree;
    struct zoom *zoom =
        push_zoom(tallies, name, view_contexts_of_row(tallies_view(tallies, kind), tree, row));
    zoom->is_subtree = kind == VIEW_PATHS;
    if (zoom->is_subtree)
        zoom->tree_root = row;
}

void tallies_zoom_to_set(struct tallies *tallies, const struct thread_sets *sets, size_t set) {
    char *name = thread_set_name(sets, set);
    struct zoom *zoom = push_zoom(tallies, name, NULL);
    zoom->is_of_set = true;
    zoom->set = set;
    zoom->across = sets->are_ranks ? ACROSS_RANKS : ACROSS_THREADS;
    zoom->set_metric = tallies->metric;
    free(name);
}
