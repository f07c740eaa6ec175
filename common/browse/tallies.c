#include "browse/tallies.h"

#include "analysis/run_totals.h"
#include "base/message.h"

bool tallies_init(struct tallies *tallies, const struct run *run, uint32_t metric,
                  struct error *error) {
    *tallies = (struct tallies){.run = run};
    for (uint32_t id = 0; id < metrics_count(&run->dataset.metrics); id++) {
        if (id == metric || run_metric_is_worth_showing(run, id))
            array_push(&tallies->metrics, id);
    }
    array_push(&tallies->zooms, allocate(1, sizeof(struct zoom)));
    struct cost_request request = {tallies->metrics.items, .metric_count = tallies->metrics.count};
    if (!metric_costs_init(&tallies->whole, run, &request, error))
        return false;
    tallies_set_metric(tallies, metric);
    return true;
}

static void forget_sums(struct zoom *zoom, enum view_kind kind) {
    row_sums_free(&zoom->sums[kind]);
    zoom->has_sums[kind] = false;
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
        if (tallies->propagated == zoom)
            tallies->propagated = NULL;
        array_free(&zoom->threads);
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
    metric_costs_free(&tallies->whole);
    free(tallies->zoomed_sums.items);
    array_free(&tallies->zooms);
    array_free(&tallies->metrics);
}

void tallies_set_metric(struct tallies *tallies, uint32_t metric) {
    tallies->metric = metric;
    metric_costs_set_lead(&tallies->whole, metric);
    tallies->total = metric_costs_total(&tallies->whole);
    tallies->version++;
}

void tallies_set_callers(struct tallies *tallies, uint32_t function, unsigned levels) {
    forget_view(tallies, VIEW_CALLERS);
    tallies->callers = (struct view_request){VIEW_CALLERS, .function = function, .levels = levels};
}

static void load_own_costs(const struct run *run, const struct zoom *zoom, struct profile *own) {
    struct error error;
    for (size_t i = 0; i < zoom->threads.count; i++) {
        /* The spool is the process's own, so this fails only as memory can run out. */
        if (!spool_load_values(&run->spool, zoom->threads.items[i], own, &error))
            die(&error);
    }
    for (size_t i = 0; zoom->threads.count == 0 && i < run->sums.count; i++)
        array_push(&own->values, run->sums.items[i]);
}

static void propagate(struct tallies *tallies, const struct zoom *zoom) {
    struct profile own = {0};
    load_own_costs(tallies->run, zoom, &own);
    size_t kept = 0;
    for (size_t i = 0; i < own.values.count; i++) {
        struct value value = own.values.items[i];
        if (tallies->whole.wanted[value.metric] &&
            (!zoom->contexts || zoom->contexts[value.context]))
            own.values.items[kept++] = value;
    }
    own.values.count = kept;
    free(tallies->zoomed_sums.items);
    tallies->zoomed_sums = context_costs_of(tallies->run, &own);
    tallies->propagated = zoom;
}

static struct metric_costs costs_of(struct tallies *tallies, const struct zoom *zoom) {
    struct metric_costs costs = tallies->whole;
    if (!zoom->name)
        return costs;
    if (tallies->propagated != zoom)
        propagate(tallies, zoom);
    costs.contexts = zoom->contexts;
    costs.sums = tallies->zoomed_sums;
    return costs;
}

struct metric_costs tallies_costs(struct tallies *tallies) {
    return costs_of(tallies, tallies_zoom(tallies));
}

struct metric_costs tallies_costs_for_ranks(const struct tallies *tallies) {
    struct metric_costs costs = tallies->whole;
    costs.contexts = tallies_zoom(tallies)->contexts;
    costs.sums = (struct context_costs){0};
    return costs;
}

/* Callers have only an inclusive cost, for which the function's frames and what lies above them are
 * enough. In a large tree that is much quicker. */
static void build_callers(struct tallies *tallies) {
    const struct cct *tree = tallies->whole.tree;
    bool *is_frame = allocate(cct_size(tree), sizeof *is_frame);
    for (uint32_t context = 1; context < cct_size(tree); context++)
        is_frame[context] = run_function(tallies->run, context) == tallies->callers.function;
    struct visits visits = visits_list(tree, is_frame);
    view_build(&tallies->views[VIEW_CALLERS], tallies->run, &visits, &tallies->callers);
    visits_free(&visits);
    free(is_frame);
}

const struct view *tallies_view(struct tallies *tallies, enum view_kind kind) {
    struct view *view = &tallies->views[kind];
    if (view->contexts)
        return view;
    if (kind == VIEW_CALLERS)
        build_callers(tallies);
    else
        view_build(view, tallies->run, &tallies->whole.visits,
                   &(struct view_request){kind, .has_loops = kind == VIEW_PATHS});
    if (view_is_tree(kind))
        tallies->children[kind] = view_children(view);
    return view;
}

static struct zoom *zoom_for(const struct tallies *tallies, enum view_kind kind) {
    struct zoom *const *zoom = &array_last(&tallies->zooms);
    while (kind == VIEW_PATHS && (*zoom)->is_subtree)
        zoom--;
    return (*zoom)->name ? *zoom : tallies->zooms.items[0];
}

static const struct row_sums *sums_of(struct tallies *tallies, enum view_kind kind) {
    struct zoom *zoom = zoom_for(tallies, kind);
    if (!zoom->has_sums[kind]) {
        struct metric_costs costs = costs_of(tallies, zoom);
        zoom->sums[kind] = tally_sums(&costs, tallies_view(tallies, kind));
        zoom->has_sums[kind] = true;
    }
    return &zoom->sums[kind];
}

bool tallies_prepare(struct tallies *tallies, enum view_kind kind) {
    struct zoom *zoom = zoom_for(tallies, kind);
    if (!tallies->views[kind].contexts)
        tallies_view(tallies, kind);
    else if (!zoom->has_sums[kind])
        sums_of(tallies, kind);
    else
        return false;
    return true;
}

static double value_of(struct tallies *tallies, enum view_kind kind, uint32_t row, uint32_t metric,
                       enum summary_part part) {
    return metric_costs_value(&tallies->whole, sums_of(tallies, kind), row, metric, part);
}

double tallies_value(struct tallies *tallies, enum view_kind kind, uint32_t row,
                     enum summary_part part) {
    return value_of(tallies, kind, row, tallies->metric, part);
}

double tallies_calls(struct tallies *tallies, enum view_kind kind, uint32_t row) {
    uint32_t calls = tallies->whole.calls;
    return calls == NO_METRIC ? 0 : value_of(tallies, kind, row, calls, SUMMARY_EXCLUSIVE);
}

/* A formula can be 0 for a call and not for its callees, so it is its operands that count. */
bool tallies_has_cost(struct tallies *tallies, enum view_kind kind, uint32_t row) {
    const bool *operands = tallies->whole.operands;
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
    };
    for (size_t i = 0; i < outer->threads.count; i++)
        array_push(&zoom->threads, outer->threads.items[i]);
    array_push(&tallies->zooms, zoom);
    tallies->version++;
    return zoom;
}

void tallies_zoom_to_whole(struct tallies *tallies) {
    if (!tallies_zoom(tallies)->name)
        return;
    array_push(&tallies->zooms, allocate(1, sizeof(struct zoom)));
    tallies->version++;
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
    const struct thread_set *chosen = &sets->list.items[set];
    zoom->threads.count = 0;
    for (size_t i = chosen->first; i < chosen->first + chosen->count; i++)
        array_push(&zoom->threads, sets->threads.items[i]->values);
    free(name);
}
