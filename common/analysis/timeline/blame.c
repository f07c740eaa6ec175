#include "analysis/timeline/blame.h"

#include "analysis/gpu/gpu_rows.h"
#include "analysis/timeline/exact_blame.h"
#include "analysis/timeline/thread_trace.h"
#include "analysis/timeline/traced_metrics.h"

#include <math.h>

enum {
    BLAME_METRICS = BLAME_OF_IDLE_GPUS + 1
};

/* The blame of a run, while it is added. */
struct charge {
    struct run *run;
    const struct blame_request *request;
    uint32_t metric; /* the first */
    struct gpu_devices devices;
    bool (*gets_blame)(const struct run_thread *thread);
};

static bool is_on_host(const struct run_thread *thread) {
    return thread->role != THREAD_GPU_STREAM;
}

static bool is_blame(const struct charge *charge, uint32_t metric) {
    return metric - charge->metric < BLAME_METRICS;
}

static const char *const metric_names[BLAME_METRICS] = {"WAITING (sec)",     "IN MPI (sec)",
                                                        "AT BARRIERS (sec)", "FOR LOCKS (sec)",
                                                        "SHARED (sec)",      "GPU IDLE (sec)"};

static void clear_sums(const struct charge *charge) {
    struct run *run = charge->run;
    for (size_t i = 0; i < run->sums.count; i++) {
        if (is_blame(charge, run->sums.items[i].metric))
            run->sums.items[i].cost = 0;
    }
    memset(run->totals.items + charge->metric, 0, BLAME_METRICS * sizeof *run->totals.items);
}

static uint32_t find_or_add_placeholder(struct run *run, const char *name) {
    struct dataset *dataset = &run->dataset;
    uint32_t scope = scopes_add_named(&dataset->scopes, SCOPE_PLACEHOLDER, bytes_of_string(name));
    for (uint32_t context = (uint32_t)cct_size(&dataset->tree); context-- > 1;) {
        if (cct_scope_id(&dataset->tree, context) == scope)
            return context;
    }
    uint32_t context = cct_append(&dataset->tree, CCT_ROOT, scope);
    run_follow_tree(run);
    frames_follow(&run->frames, &dataset->scopes);
    return context;
}

static bool is_kept(const struct charge *charge, uint32_t context) {
    return !charge->request->working || charge->request->working[context];
}

/* Appends the values for one piece of blame. Exact blame can fall on MPI and on the tracer, for
 * which their callers do not answer. */
static void add_values(const struct charge *charge, uint32_t context, enum blame_kind kind,
                       double seconds, struct profile *profile) {
    const struct run *run = charge->run;
    bool stays = activity_of(&run->activities, context) == ACTIVITY_MPI;
    uint32_t site = stays ? context : own_code_site(&run->own, context);
    if (seconds == 0 || !is_kept(charge, context))
        return;
    profile_add_cost(profile, site ? site : context, charge->metric + 1 + kind, seconds);
    if (kind != BLAME_SHARED)
        profile_add_cost(profile, site ? site : context, charge->metric, seconds);
}

static void add_sums(const struct charge *charge, const struct blame_sweep *sweep) {
    static const char *const blameless[] = {"<all threads wait>", "<waits too brief to blame>",
                                            "<one of several candidates>"};
    struct run *run = charge->run;
    struct profile all = {0};
    for (uint32_t context = 1; context < cct_size(&run->dataset.tree); context++) {
        for (enum blame_kind kind = 0; kind < BLAME_KINDS; kind++)
            add_values(charge, context, kind, sweep->contexts[context].of[kind], &all);
    }
    clear_sums(charge);
    for (size_t i = 0; i < all.values.count; i++)
        run_add_seconds(run, all.values.items[i].context, all.values.items[i].metric,
                        all.values.items[i].cost);
    profile_free(&all);
    double seconds[] = {sweep->for_nobody, sweep->too_brief,
                        run->totals.items[charge->metric + 1 + BLAME_SHARED]};
    for (size_t i = 0; i < LENGTH(blameless); i++)
        run_add_seconds(run, find_or_add_placeholder(run, blameless[i]), charge->metric,
                        charge->request->working ? 0 : seconds[i]);
}

/* An idle GPU waits for its host. The call of the runtime in which that is stays to be seen. */
static void add_idle_sums(const struct charge *charge, size_t context_count) {
    struct run *run = charge->run;
    uint32_t metric = charge->metric + BLAME_OF_IDLE_GPUS;
    if (!charge->devices.are_traced)
        return;
    for (uint32_t context = 1; context < context_count; context++) {
        if (is_kept(charge, context))
            run_add_seconds(run, context, metric, charge->devices.idle_by_context[context]);
    }
    if (!charge->request->working)
        run_add_seconds(run, find_or_add_placeholder(run, GPU_UNSAMPLED), metric,
                        charge->devices.idle_unsampled);
}

static bool measure_devices(struct charge *charge, struct error *error) {
    const struct blame_request *request = charge->request;
    struct gpu_request wanted = {request->jobs, request->from, request->to,
                                 charge->run->keeps_values};
    struct gpu_costs costs = {0};
    bool done = !run_has_stream_traces(charge->run) || !gpu_costs_init(&costs, charge->run, "") ||
                gpu_devices_measure(&charge->devices, &costs, wanted, error);
    gpu_costs_free(&costs);
    return done;
}

static int compare_threads_of_values(const void *left, const void *right) {
    const struct value *a = left;
    const struct value *b = right;
    return a->metric != b->metric ? COMPARE(a->metric, b->metric) : COMPARE(a->context, b->context);
}

static bool add_to_threads(struct charge *charge, struct error *error) {
    struct run *run = charge->run;
    struct profile own = {0};
    struct profile *idle = &charge->devices.idle_by_thread.profile;
    array_sort(&idle->values, compare_threads_of_values);
    bool done = true;
    size_t next_idle = 0;
    for (size_t i = 0; done && i < run->threads.count; i++) {
        struct run_thread *thread = &run->threads.items[i];
        if (!charge->gets_blame(thread))
            continue;
        own.values.count = 0;
        const struct thread_blame *blame = &run->sweep->by_thread[i];
        for (size_t at = 0; at < blame->count; at++) {
            struct value value = blame->items[at];
            add_values(charge, value.context, value.metric, value.cost, &own);
        }
        for (; next_idle < idle->values.count && idle->values.items[next_idle].metric <= i;
             next_idle++) {
            struct value value = idle->values.items[next_idle];
            if (value.metric == i && is_kept(charge, value.context))
                profile_add_cost(&own, value.context, charge->metric + BLAME_OF_IDLE_GPUS,
                                 value.cost);
        }
        done = spool_store_values(&run->spool, &own, &thread->blame, error);
    }
    profile_free(&own);
    return done;
}

static bool charge_sweep(struct charge *charge, struct error *error) {
    struct run *run = charge->run;
    size_t context_count = cct_size(&run->dataset.tree);
    struct traced_metrics metrics = {metric_names, BLAME_METRICS, BLAME_DESCRIPTION,
                                     charge->gets_blame};
    if (run->sweep->is_charged && !charge->request->working)
        return run_find_or_add_metrics(run, &metrics, &charge->metric, error);
    if (!measure_devices(charge, error) ||
        !run_find_or_add_metrics(run, &metrics, &charge->metric, error) ||
        (run->keeps_values && !add_to_threads(charge, error)))
        return false;
    add_sums(charge, run->sweep);
    add_idle_sums(charge, context_count);
    run->sweep->is_charged = !charge->request->working;
    return true;
}

bool run_add_blame(struct run *run, const struct blame_request *request, uint32_t *metric,
                   struct error *error) {
    struct context_time *kinds = time_kinds_list(run);
    struct sweep_request wanted = {run,
                                   kinds,
                                   request->waiting,
                                   .keeps_threads = run->keeps_values,
                                   .from = request->from,
                                   .to = request->to > 0 ? request->to : INFINITY,
                                   .jobs = request->jobs};
    /* Without any traces, the blame is Scalasca's. */
    struct charge charge = {run, request,
                            .gets_blame = run_has_traces(run) ? thread_can_be_blamed : is_on_host};
    bool done = (exact_blame_applies(&wanted) || run_require_traces(run, "the blame", error)) &&
                run_sweep(wanted, error) && charge_sweep(&charge, error);
    gpu_devices_free(&charge.devices);
    *metric = charge.metric;
    free(kinds);
    return done;
}
