#include "structure/call_graph.h"

#include <inttypes.h>

static int compare_calls(const void *left, const void *right) {
    const struct graph_call *a = left;
    const struct graph_call *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    if (a->callee != b->callee)
        return COMPARE(a->callee, b->callee);
    return a->caller != b->caller ? COMPARE(a->caller, b->caller) : COMPARE(a->address, b->address);
}

static void sort_calls(struct call_graph *graph) {
    array_sort(&graph->calls, compare_calls);
    for (size_t i = 0; i < graph->functions.count; i++)
        graph->functions.items[i].own = (struct call_span){0};
    for (uint32_t i = 0; i < graph->calls.count; i++) {
        struct call_span *own = &graph->functions.items[graph->calls.items[i].callee].own;
        *own = (struct call_span){own->end ? own->first : i, i + 1};
    }
}

/* Tarjan's search for strongly connected components, along the edges from callee to caller. It
 * finishes callers first, so the number of a component serves as the rank. */
struct search {
    struct call_graph *graph;
    struct graph_visit {
        uint32_t order, lowest, calls_left;
    } * visits;
    uint32_t visited;
    ARRAY(uint32_t) path;
    ARRAY(uint32_t) unranked;
    ARRAY(uint32_t) representatives; /* by rank - 1 */
};

static void enter(struct search *search, uint32_t function) {
    uint32_t order = ++search->visited;
    search->visits[function] = (struct graph_visit){
        order, order, call_graph_count_callers(&search->graph->functions.items[function])};
    array_push(&search->path, function);
    array_push(&search->unranked, function);
}

static void leave(struct search *search, uint32_t function) {
    const struct graph_visit *visit = &search->visits[function];
    if (--search->path.count) {
        struct graph_visit *callee = &search->visits[array_last(&search->path)];
        callee->lowest = MIN(callee->lowest, visit->lowest);
    }
    if (visit->lowest != visit->order)
        return;
    array_push(&search->representatives, function);
    uint32_t member;
    do {
        member = search->unranked.items[--search->unranked.count];
        search->graph->functions.items[member].rank = (uint32_t)search->representatives.count;
    } while (member != function);
}

/* The last call in the file is followed first, which picks the representatives of hpcprof. */
static void search_from(struct search *search, uint32_t start) {
    const struct call_graph *graph = search->graph;
    for (enter(search, start); search->path.count;) {
        uint32_t function = array_last(&search->path);
        struct graph_visit *visit = &search->visits[function];
        if (visit->calls_left == 0) {
            leave(search, function);
            continue;
        }
        uint32_t call = call_graph_caller(&graph->functions.items[function], --visit->calls_left);
        uint32_t caller = graph->calls.items[call].caller;
        if (!search->visits[caller].order)
            enter(search, caller);
        else if (!graph->functions.items[caller].rank)
            visit->lowest = MIN(visit->lowest, search->visits[caller].order);
    }
}

static void drop_calls_within_cycles(struct call_graph *graph) {
    size_t kept = 0;
    for (size_t i = 0; i < graph->calls.count; i++) {
        struct graph_call call = graph->calls.items[i];
        call.rank = graph->functions.items[call.callee].rank;
        if (call.rank != graph->functions.items[call.caller].rank)
            graph->calls.items[kept++] = call;
    }
    graph->calls.count = kept;
    sort_calls(graph);
}

/* Where nothing calls the representative, hpcprof loses the cost of the members that only the
 * cycle calls. They get every call into the cycle instead. */
static void share_calls_into_cycles(struct call_graph *graph, const uint32_t *representatives) {
    struct call_span *entering = allocate(graph->functions.count + 1, sizeof *entering);
    for (uint32_t i = 0; i < graph->calls.count; i++) {
        struct call_span *span = &entering[graph->calls.items[i].rank];
        *span = (struct call_span){span->end ? span->first : i, i + 1};
    }
    for (uint32_t i = 0; i < graph->functions.count; i++) {
        struct graph_function *function = &graph->functions.items[i];
        uint32_t representative = representatives[function->rank - 1];
        if (representative != i)
            function->shared = graph->functions.items[representative].own;
        if (call_graph_count_callers(function) == 0)
            function->shared = entering[function->rank];
    }
    free(entering);
}

static void remove_recursion(struct call_graph *graph) {
    struct search search = {graph,
                            .visits = allocate(graph->functions.count, sizeof(struct graph_visit))};
    array_reserve(&search.representatives, graph->functions.count);
    sort_calls(graph);
    for (uint32_t function = 0; function < graph->functions.count; function++) {
        if (!search.visits[function].order)
            search_from(&search, function);
    }
    drop_calls_within_cycles(graph);
    share_calls_into_cycles(graph, search.representatives.items);
    free(search.visits);
    array_free(&search.path);
    array_free(&search.unranked);
    array_free(&search.representatives);
}

bool call_graph_build(struct call_graph *graph, const struct module_calls *module,
                      struct error *error) {
    array_extend(&graph->functions, module->entries.count);
    for (size_t i = module->entries.count; i > 0; i--)
        *id_map_place(&graph->by_entry, module->entries.items[i - 1]) = (uint32_t)i;
    for (size_t i = 0; i < module->edges.count; i++) {
        const struct call_edge *call = &module->edges.items[i];
        uint32_t callee = id_map_get(&graph->by_entry, call->target);
        if (!callee)
            return fail(error, "%s: no procedure starts at 0x%" PRIx64 ", the target of a call",
                        module->path, call->target);
        array_push(&graph->calls,
                   (struct graph_call){call->address, call->caller, .callee = callee - 1});
    }
    remove_recursion(graph);
    for (size_t i = 0; i < graph->calls.count; i++) {
        struct graph_call *call = &graph->calls.items[i];
        call->instruction = id_map_number(&graph->by_address, call->address, NULL) - 1;
    }
    return true;
}

void call_graph_free(struct call_graph *graph) {
    array_free(&graph->functions);
    array_free(&graph->calls);
    id_map_free(&graph->by_entry);
    id_map_free(&graph->by_address);
}
