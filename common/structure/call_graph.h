/* The calls within a GPU binary, as its source of structure gives them, with recursion taken out as
 * hpcprof does: calls within a cycle are dropped, and a call of the cycle's representative counts
 * as a call of each of its members. A zeroed graph is empty; it owns its arrays. */
#ifndef STRUCTURE_CALL_GRAPH_H
#define STRUCTURE_CALL_GRAPH_H

#include "base/id_map.h"

struct call_edge {
    uint64_t address, target;
    uint32_t caller; /* its position among the entries */
};

/* A zeroed struct knows nothing; it owns its arrays. */
struct module_calls {
    bool are_known;
    const char *path;        /* of the file that tells them; borrowed */
    ARRAY(uint64_t) entries; /* of the functions */
    ARRAY(struct call_edge) edges;
};

/* Functions are numbered as their entries are listed, from 0. */
struct graph_call {
    uint64_t address;
    uint32_t caller, callee;
    uint32_t rank;        /* of the callee */
    uint32_t instruction; /* numbers the address from 0: a call by pointer has several callees */
};

struct graph_function {
    uint32_t rank; /* a caller's is below its callee's */
    struct call_span {
        uint32_t first, end;
    } own, shared; /* together, the calls that lead to it */
};

struct call_graph {
    ARRAY(struct graph_function) functions;
    ARRAY(struct graph_call) calls;
    struct id_map by_entry, by_address; /* to one more than the function, or the instruction */
};

/* Fails if a call's target is not a procedure. */
bool call_graph_build(struct call_graph *graph, const struct module_calls *module,
                      struct error *error);
void call_graph_free(struct call_graph *graph);

static inline uint32_t call_graph_count_callers(const struct graph_function *function) {
    return function->own.end - function->own.first + function->shared.end - function->shared.first;
}

/* The number of the n-th call that leads to the function. */
static inline uint32_t call_graph_caller(const struct graph_function *function, uint32_t n) {
    uint32_t own = function->own.end - function->own.first;
    return n < own ? function->own.first + n : function->shared.first + n - own;
}

#endif
