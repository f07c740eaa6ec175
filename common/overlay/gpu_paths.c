#include "overlay/gpu_paths.h"

struct gpu_function *gpu_paths_note(struct gpu_paths *paths, uint32_t function) {
    uint32_t *position = &paths->positions.items[function];
    if (!*position) {
        array_push(
            &paths->functions,
            (struct gpu_function){paths->graph.functions.items[function].rank, .number = function});
        *position = (uint32_t)paths->functions.count;
    }
    return &paths->functions.items[*position - 1];
}

static int compare_ranks(const void *left, const void *right) {
    const struct gpu_function *a = left;
    const struct gpu_function *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->number, b->number);
}

static void note_callers_first(struct gpu_paths *paths) {
    const struct call_graph *graph = &paths->graph;
    for (size_t i = 0; i < paths->functions.count; i++) {
        const struct graph_function *callee =
            &graph->functions.items[paths->functions.items[i].number];
        for (uint32_t n = 0; n < call_graph_count_callers(callee); n++)
            gpu_paths_note(paths, graph->calls.items[call_graph_caller(callee, n)].caller);
    }
    array_sort(&paths->functions, compare_ranks);
    for (uint32_t i = 0; i < paths->functions.count; i++)
        paths->positions.items[paths->functions.items[i].number] = i + 1;
}

static const struct gpu_function *caller_of(struct gpu_paths *paths, uint32_t call) {
    return gpu_paths_note(paths, paths->graph.calls.items[call].caller);
}

static double sampled_at(const struct gpu_paths *paths, uint32_t call) {
    return paths->instructions.items[paths->graph.calls.items[call].instruction];
}

/* Calls share in proportion to the instructions sampled at them, or equally if there are none. */
static bool add_candidates(struct gpu_paths *paths, const struct graph_function *callee) {
    double total = 0;
    size_t reached = 0;
    for (uint32_t n = 0; n < call_graph_count_callers(callee); n++) {
        uint32_t call = call_graph_caller(callee, n);
        if (caller_of(paths, call)->is_reached) {
            total += sampled_at(paths, call);
            reached++;
        }
    }
    for (uint32_t n = 0; reached && n < call_graph_count_callers(callee); n++) {
        uint32_t call = call_graph_caller(callee, n);
        const struct gpu_function *caller = caller_of(paths, call);
        double share = total > 0 ? sampled_at(paths, call) / total : 1 / (double)reached;
        for (size_t i = 0; share > 0 && i < caller->path_count; i++) {
            struct gpu_path path = paths->list.items[caller->first_path + i];
            array_push(&paths->list, (struct gpu_path){path.weight * share, path.context, call});
        }
    }
    return reached > 0;
}

static int compare_weights(const void *left, const void *right) {
    const struct gpu_path *a = left;
    const struct gpu_path *b = right;
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    return a->context != b->context ? COMPARE(a->context, b->context) : COMPARE(a->call, b->call);
}

/* Returns the weight of the candidates that it drops. */
static double keep_heaviest(struct gpu_paths *paths, size_t first) {
    size_t count = paths->list.count - first;
    if (count <= MOST_GPU_PATHS)
        return 0;
    struct gpu_path *candidates = paths->list.items + first;
    qsort(candidates, count, sizeof *candidates, compare_weights);
    double dropped = 0;
    for (size_t i = MOST_GPU_PATHS; i < count; i++)
        dropped += candidates[i].weight;
    paths->list.count = first + MOST_GPU_PATHS;
    paths->was_limited = true;
    return dropped;
}

static bool graft_calls(struct gpu_paths *paths, struct grafting *grafting, size_t first,
                        struct error *error) {
    for (size_t i = first; i < paths->list.count; i++) {
        struct gpu_path *path = &paths->list.items[i];
        struct scope call = {.address = paths->graph.calls.items[path->call].address,
                             .module = paths->module,
                             .kind = SCOPE_INSTRUCTION,
                             .role = ROLE_CALL};
        if (!graft(grafting, path->context, scopes_add(grafting->tree.scopes, call), &path->context,
                   error))
            return false;
    }
    return true;
}

/* When only some launches were sampled, the samples stand for all. */
static double launch_weight(const struct gpu_function *kernel) {
    return kernel->launches > 0 && kernel->sampled_launches > 0
               ? kernel->launches / kernel->sampled_launches
               : 1;
}

bool gpu_paths_find(struct gpu_paths *paths, struct grafting *grafting, uint32_t site,
                    struct error *error) {
    note_callers_first(paths);
    for (size_t i = 0; i < paths->functions.count; i++) {
        struct gpu_function *function = &paths->functions.items[i];
        function->first_path = paths->list.count;
        bool is_called = add_candidates(paths, &paths->graph.functions.items[function->number]);
        double dropped = keep_heaviest(paths, function->first_path);
        if (!graft_calls(paths, grafting, function->first_path, error))
            return false;
        if (dropped > 0)
            array_push(&paths->list, (struct gpu_path){dropped, graft_unknown(grafting, site), 0});
        if (!is_called && function->is_launched)
            array_push(&paths->list, (struct gpu_path){launch_weight(function), site, 0});
        function->is_reached = is_called || function->is_launched;
        function->path_count = paths->list.count - function->first_path;
    }
    return true;
}

void gpu_paths_clear(struct gpu_paths *paths) {
    for (size_t i = 0; i < paths->functions.count; i++)
        paths->positions.items[paths->functions.items[i].number] = 0;
    paths->functions.count = paths->list.count = 0;
}

void gpu_paths_free(struct gpu_paths *paths) {
    call_graph_free(&paths->graph);
    array_free(&paths->positions);
    array_free(&paths->instructions);
    array_free(&paths->functions);
    array_free(&paths->list);
}
