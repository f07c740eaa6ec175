#include "analysis/gpu/gpu_rows.h"

#include "analysis/gpu/kernel_instances.h"

static int compare_rows(const void *left, const void *right) {
    const struct gpu_row *a = left;
    const struct gpu_row *b = right;
    if (a->seconds != b->seconds)
        return COMPARE(b->seconds, a->seconds);
    if (a->sums.of[GPU_CYCLES] != b->sums.of[GPU_CYCLES])
        return COMPARE(b->sums.of[GPU_CYCLES], a->sums.of[GPU_CYCLES]);
    int order = strcmp(a->place.name, b->place.name);
    return order ? order : COMPARE(a->place.line, b->place.line);
}

static void build_view(struct gpu_rows *rows, const struct run *run, const bool *has_cost,
                       struct view_request request) {
    const struct cct *tree = &run->dataset.tree;
    struct visits visits = visits_list(tree, has_cost);
    *rows = (struct gpu_rows){.row_of = allocate(cct_size(tree), sizeof *rows->row_of)};
    view_build(&rows->view, run, &visits, &request);
    for (uint32_t context = 0; context < cct_size(tree); context++)
        rows->row_of[context] = rows->view.contexts[context].owner;
    visits_free(&visits);
}

/* By row: the context with the greatest weight. The caller frees the list. */
static uint32_t *find_heaviest(const struct gpu_rows *rows, const double *weights, size_t size) {
    uint32_t *heaviest = allocate(rows->view.rows.count, sizeof *heaviest);
    for (uint32_t context = 1; context < size; context++) {
        uint32_t *best = &heaviest[rows->row_of[context]];
        if (weights[context] > (*best ? weights[*best] : 0))
            *best = context;
    }
    return heaviest;
}

static double *weigh_contexts(const struct gpu_costs *costs, unsigned first, unsigned last) {
    const struct run *run = costs->run;
    double *weights = allocate(cct_size(&run->dataset.tree), sizeof *weights);
    for (size_t i = 0; i < run->sums.count; i++) {
        double amount;
        unsigned measure = gpu_measure_at(costs, i, &amount);
        if (measure >= first && measure <= last)
            weights[run->sums.items[i].context] += amount;
    }
    return weights;
}

/* Keeps the rows that have any of the measures from `first` to `last`. */
static void fill_rows(struct gpu_rows *rows, const struct gpu_costs *costs, unsigned first,
                      unsigned last) {
    double *weights = weigh_contexts(costs, first, last);
    uint32_t *heaviest = find_heaviest(rows, weights, cct_size(&costs->run->dataset.tree));
    struct gpu_sums *sums = gpu_costs_add_up(costs, rows->row_of, rows->view.rows.count);
    double whole = gpu_seconds_of(costs, gpu_kind_takes_time);
    for (uint32_t key = 1; key < rows->view.rows.count; key++) {
        double seconds = first == GPU_CYCLES ? 0 : gpu_seconds(&sums[key]);
        if (heaviest[key])
            array_push(rows, (struct gpu_row){view_place(&rows->view, key), key, heaviest[key],
                                              costs->kinds[heaviest[key]], seconds,
                                              percent_of(seconds, whole), .sums = sums[key]});
    }
    array_sort(rows, compare_rows);
    free(weights);
    free(heaviest);
    free(sums);
}

/* The function that calls the runtime, such as PyTorch's aten::mm, or 0. */
static uint32_t find_launcher(const struct gpu_costs *costs, uint32_t context) {
    const struct run *run = costs->run;
    const struct cct *tree = &run->dataset.tree;
    while (context != CCT_ROOT && (costs->kinds[context] || !run_function(run, context) ||
                                   cct_scope(tree, context)->region == REGION_GPU ||
                                   activity_of(&run->activities, context) == ACTIVITY_GPU))
        context = cct_parent(tree, context);
    return cct_scope(tree, context)->kind == SCOPE_FUNCTION ? run_function(run, context) : 0;
}

/* The name of a library's kernel seldom says what it is for. */
static void name_launchers(struct gpu_rows *rows, const struct gpu_costs *costs) {
    const struct run *run = costs->run;
    const double nearly_all = 0.9;
    double *weights = weigh_contexts(costs, GPU_KIND_SECONDS, GPU_KIND_SECONDS);
    struct value_sums shares = {0}; /* by the row's key and the launcher */
    for (uint32_t context = 1; context < cct_size(&run->dataset.tree); context++) {
        if (weights[context] > 0 && gpu_kind_is_kernel(costs->kinds[context]))
            value_sums_add(&shares, &(struct value){rows->row_of[context],
                                                    find_launcher(costs, context),
                                                    {weights[context]}});
    }
    struct value *greatest = allocate(rows->view.rows.count, sizeof *greatest);
    for (size_t i = 0; i < shares.profile.values.count; i++) {
        struct value share = shares.profile.values.items[i];
        if (share.cost > greatest[share.context].cost)
            greatest[share.context] = share;
    }
    for (struct gpu_row *row = rows->items; row < rows->items + rows->count; row++) {
        struct value most = greatest[row->key];
        if (most.metric && most.cost >= nearly_all * row->seconds && !*row->place.file &&
            !*row->place.caller)
            row->place.caller = run_function_name(run, most.metric);
    }
    free(weights);
    free(greatest);
    value_sums_free(&shares);
}

void gpu_list_operations(struct gpu_rows *rows, const struct gpu_costs *costs) {
    build_view(rows, costs->run, costs->has_values,
               (struct view_request){VIEW_CALL, .only_activity = ACTIVITY_GPU});
    fill_rows(rows, costs, GPU_ANY_SECONDS, GPU_KIND_SECONDS);
    if (rows->count)
        name_launchers(rows, costs);
    gpu_name_instances(rows);
}

void gpu_list_code(struct gpu_rows *rows, const struct gpu_costs *costs, enum view_kind kind) {
    const struct cct *tree = &costs->run->dataset.tree;
    build_view(rows, costs->run, costs->has_values, (struct view_request){.kind = kind});
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        if (!gpu_kind_is_kernel(costs->kinds[context]))
            rows->row_of[context] = 0;
        else if (kind == VIEW_LOOP && cct_scope(tree, context)->kind != SCOPE_LOOP)
            rows->row_of[context] = rows->row_of[cct_parent(tree, context)];
    }
    fill_rows(rows, costs, GPU_CYCLES, GPU_CYCLES);
}

static struct place place_as_called(struct view *view, struct place place) {
    struct buffer call = {0};
    if (place.activity != ACTIVITY_COMPUTE && place.activity != ACTIVITY_GPU &&
        buffer_add_call_name(&call, place.name))
        place.name = view_keep(view, buffer_text(&call));
    else
        array_free(&call);
    return place;
}

void gpu_list_idleness(struct gpu_rows *rows, const struct gpu_costs *costs,
                       const struct gpu_devices *devices) {
    size_t size = cct_size(&costs->run->dataset.tree);
    bool *has_cost = allocate(size, sizeof *has_cost);
    for (uint32_t context = 0; context < size; context++)
        has_cost[context] = devices->idle_by_context[context] > 0;
    build_view(rows, costs->run, has_cost, (struct view_request){.kind = VIEW_FUNCTION});
    uint32_t *heaviest = find_heaviest(rows, devices->idle_by_context, size);
    double *seconds = allocate(rows->view.rows.count, sizeof *seconds);
    for (uint32_t context = 0; context < size; context++)
        seconds[rows->row_of[context]] += devices->idle_by_context[context];
    for (uint32_t key = 1; key < rows->view.rows.count; key++) {
        if (heaviest[key])
            array_push(rows,
                       (struct gpu_row){place_as_called(&rows->view, view_place(&rows->view, key)),
                                        key, heaviest[key], .seconds = seconds[key]});
    }
    if (devices->idle_unsampled > 0)
        array_push(
            rows, (struct gpu_row){place_named(GPU_UNSAMPLED), .seconds = devices->idle_unsampled});
    for (size_t i = 0; i < rows->count; i++)
        rows->items[i].percent = percent_of(rows->items[i].seconds, devices->idle);
    array_sort(rows, compare_rows);
    free(has_cost);
    free(heaviest);
    free(seconds);
}

void gpu_rows_free(struct gpu_rows *rows) {
    array_free(rows);
    view_free(&rows->view);
    free(rows->row_of);
    rows->row_of = NULL;
}
