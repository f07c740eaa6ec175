#include "analysis/time_kinds.h"

#include "base/text.h"
#include "cct/placeholder.h"

static enum time_kind kind_of_wait(const struct run *run, uint32_t entrance) {
    const struct scope *scope = cct_scope(&run->dataset.tree, entrance);
    if (scope->kind != SCOPE_FUNCTION || scope->region == REGION_IDLE)
        return TIME_ABSENT;
    struct buffer call = {0};
    buffer_add_call_name(&call, cct_name(&run->dataset.tree, scope->name));
    const char *name = buffer_text(&call);
    enum time_kind kind = TIME_EVENT;
    if (strstr(name, "sleep"))
        kind = TIME_SLEEP;
    else if (strstr(name, "yield") &&
             run->activities.of_context.items[entrance].is_in_parallel_region)
        kind = TIME_BARRIER; /* TAU's samples lack the frames of the OpenMP runtime */
    else if (strstr(name, "join") || text_starts_with(name, "wait") || strstr(name, "sigsuspend"))
        kind = TIME_CHILD;
    array_free(&call);
    return kind;
}

/* The other calls of MPI-IO are collective, so they may wait for ranks as well as for the disk. */
static bool is_independent_io(const struct run *run, uint32_t entrance) {
    const char *name = run_function_name(run, run_function(run, entrance));
    return (strcasestr(name, "read") || strcasestr(name, "write")) && !strcasestr(name, "_all") &&
           !strcasestr(name, "_ordered");
}

static enum time_kind kind_of(const struct run *run, const struct context_time *list,
                              uint32_t context) {
    struct context_activity found = run->activities.of_context.items[context];
    uint32_t entrance = list[context].entrance;
    switch (found.activity) {
    case ACTIVITY_MPI:
        if (found.mpi_kind == MPI_KIND_COLLECTIVE)
            return TIME_COLLECTIVE;
        if (found.mpi_kind == MPI_KIND_IO && is_independent_io(run, entrance))
            return TIME_IO;
        return found.mpi_kind == MPI_KIND_START_UP ? TIME_START_UP : TIME_MESSAGE;
    case ACTIVITY_COMMUNICATION:
        return TIME_MESSAGE;
    case ACTIVITY_OPENMP:
        return found.sync == SYNC_LOCK ? TIME_LOCK : TIME_BARRIER;
    case ACTIVITY_WAITING:
        if (found.sync)
            return found.sync == SYNC_LOCK ? TIME_LOCK : TIME_BARRIER;
        return entrance == context ? kind_of_wait(run, entrance) : list[entrance].kind;
    case ACTIVITY_IO:
        return TIME_IO;
    case ACTIVITY_MEMORY:
        return TIME_MEMORY;
    default:
        return TIME_WORK;
    }
}

/* A message takes a microsecond or two even if nobody is late. But a program that polls does its
 * waiting in short calls. */
static void mark_brief_calls(const struct run *run, struct context_time *list) {
    const double longest = 3e-6;
    const struct cct *tree = &run->dataset.tree;
    bool has_calls = false;
    for (uint32_t metric = 0; metric < metrics_count(&run->dataset.metrics); metric++)
        has_calls |= metric_counts_calls(run_metric(run, metric));
    if (!has_calls)
        return;
    double *spare = allocate(cct_size(tree), sizeof *spare); /* by entrance */
    for (size_t i = 0; i < run->sums.count; i++) {
        struct value own = run->sums.items[i];
        const struct metric *metric = run_metric(run, own.metric);
        double sum = own.cost;
        if (metric_counts_calls(metric) && list[own.context].entrance == own.context)
            spare[own.context] += sum * longest;
        else if (metric_is_thread_time(metric))
            spare[list[own.context].entrance] -= sum * metric_seconds(metric);
    }
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        const char *name = run_function_name(run, run_function(run, list[context].entrance));
        list[context].is_brief = time_is_mpi(list[context].kind) &&
                                 spare[list[context].entrance] > 0 && !strcasestr(name, "test") &&
                                 !strcasestr(name, "probe");
    }
    free(spare);
}

struct context_time *time_kinds_list(const struct run *run) {
    const struct cct *tree = &run->dataset.tree;
    struct context_time *list = allocate(cct_size(tree), sizeof *list);
    list[CCT_ROOT].kind = TIME_ABSENT; /* as in trace.db */
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        uint32_t parent = cct_parent(tree, context);
        const struct scope *scope = cct_scope(tree, context);
        unsigned activity = activity_of(&run->activities, context);
        if (activity != ACTIVITY_COMPUTE)
            list[context].entrance =
                activity == activity_of(&run->activities, parent) ? list[parent].entrance : context;
        list[context].kind = (uint8_t)kind_of(run, list, context);
        list[context].is_cut =
            list[parent].is_cut || (scope->kind == SCOPE_ENTRY && scope->address == ENTRY_PARTIAL);
    }
    mark_brief_calls(run, list);
    return list;
}
