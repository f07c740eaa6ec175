/* One sweep through time. Each run and each process has a meter of what one of its working threads
 * has been waited for so far, so a thread's blame is the difference of two readings, and a change
 * of state costs the same however many threads there are. */
#include "analysis/timeline/blame.h"

#include "analysis/thread_sets.h"
#include "analysis/timeline/state_changes.h"
#include "cct/profile.h"
#include "cct/value_sums.h"

enum thread_state {
    STATE_NONE, /* it neither works nor waits for others */
    STATE_IN_MPI,
    STATE_IN_MPI_START_UP,  /* which is waiting only while another thread works */
    STATE_IN_MPI_UNCOUNTED, /* the request does not ask for this waiting */
    STATE_IN_OPENMP,
    STATE_WORKING, /* plus the context that is blamed */
};

struct meter {
    uint64_t time;    /* up to which it has counted */
    int32_t working;  /* threads */
    int32_t waiting;  /* threads that wait for those */
    int32_t starting; /* those of them that are in MPI's start-up */
    double blame;     /* nanoseconds for each working thread */
};

struct process_meter {
    struct meter meter;
    int32_t in_mpi, counted_in_mpi, in_openmp; /* threads */
};

struct swept_thread {
    uint32_t process, state;
    double reading; /* of both meters, when it began to work */
};

struct sweep {
    struct run *run;
    uint32_t metric;
    const struct run_thread *const *list; /* of one run */
    struct swept_thread *threads;
    ARRAY(struct process_meter) processes;
    struct meter meter; /* of the run */
    double for_nobody;  /* nanoseconds */
    double *by_context; /* likewise */
    /* Likewise, if the run keeps each thread's values. A value's `metric` is the thread's place. */
    struct value_sums by_thread;
};

static inline void advance(struct sweep *sweep, struct meter *meter, uint64_t time) {
    double passed = (double)(int64_t)(time - meter->time);
    if (meter->working)
        meter->blame += passed * meter->waiting / meter->working;
    else
        sweep->for_nobody += passed * (meter->waiting - meter->starting);
    meter->time = time;
}

/* The OpenMP threads that wait for their own process, and not through it for the run. */
static inline int32_t waiting_within(const struct process_meter *process) {
    return process->meter.working || !process->in_mpi ? process->in_openmp : 0;
}

static inline void count_thread(struct sweep *sweep, struct process_meter *process, uint32_t state,
                                int32_t step) {
    process->counted_in_mpi += step * (state == STATE_IN_MPI || state == STATE_IN_MPI_START_UP);
    process->in_mpi += step * (state >= STATE_IN_MPI && state <= STATE_IN_MPI_UNCOUNTED);
    sweep->meter.starting += step * (state == STATE_IN_MPI_START_UP);
    process->in_openmp += step * (state == STATE_IN_OPENMP);
    process->meter.working += step * (state >= STATE_WORKING);
    sweep->meter.working += step * (state >= STATE_WORKING);
}

static inline int32_t waiting_for_run(const struct process_meter *process) {
    return process->counted_in_mpi + process->in_openmp - process->meter.waiting;
}

static inline void apply_change(struct sweep *sweep, struct state_change change) {
    struct swept_thread *thread = &sweep->threads[change.thread];
    struct process_meter *process = &sweep->processes.items[thread->process];
    advance(sweep, &sweep->meter, change.time);
    advance(sweep, &process->meter, change.time);
    double reading = sweep->meter.blame + process->meter.blame;
    if (thread->state >= STATE_WORKING) {
        struct value blame = {
            thread->state - STATE_WORKING, change.thread, {reading - thread->reading}};
        sweep->by_context[blame.context] += blame.cost;
        if (sweep->run->keeps_values)
            value_sums_add(&sweep->by_thread, &blame);
    }
    sweep->meter.waiting -= waiting_for_run(process);
    count_thread(sweep, process, thread->state, -1);
    count_thread(sweep, process, change.state, 1);
    process->meter.waiting = waiting_within(process);
    sweep->meter.waiting += waiting_for_run(process);
    thread->state = change.state;
    thread->reading = reading;
}

static uint32_t *list_states(const struct run *run, const bool *is_counted) {
    const struct cct *tree = &run->dataset.tree;
    uint32_t *states = allocate(cct_size(tree), sizeof *states);
    uint32_t *blamed = allocate(cct_size(tree), sizeof *blamed);
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        uint32_t parent = cct_parent(tree, context);
        bool is_system = run->activities.of_scope.items[cct_scope_id(tree, context)].is_system;
        bool is_own = run_function(run, context) ? !is_system : blamed[parent] == parent;
        bool has_caller = run->activities.of_context.items[parent].is_in_program;
        blamed[context] = is_own || !has_caller ? context : blamed[parent];
        unsigned activity = traced_activity(run, context);
        bool counts = !is_counted || is_counted[context];
        if (activity_is_useful(activity))
            states[context] = STATE_WORKING + blamed[context];
        else if (activity == ACTIVITY_MPI && !counts)
            states[context] = STATE_IN_MPI_UNCOUNTED;
        else if (run->activities.of_context.items[context].mpi_kind == MPI_KIND_START_UP &&
                 activity == ACTIVITY_MPI)
            states[context] = STATE_IN_MPI_START_UP;
        else if (activity == ACTIVITY_MPI)
            states[context] = STATE_IN_MPI;
        else if (activity == ACTIVITY_OPENMP && counts)
            states[context] = STATE_IN_OPENMP;
    }
    free(blamed);
    return states;
}

static void start_sweep(struct sweep *sweep, size_t thread_count) {
    struct id_map processes = {0};
    sweep->threads = allocate(thread_count, sizeof *sweep->threads);
    sweep->by_context = allocate(cct_size(&sweep->run->dataset.tree), sizeof *sweep->by_context);
    for (size_t i = 0; i < thread_count; i++) {
        const struct run_thread *thread = sweep->list[i];
        uint64_t key = process_key(thread->run, thread->host, thread->pid, thread->rank);
        sweep->threads[i].process = id_map_number(&processes, key, NULL) - 1;
    }
    array_extend(&sweep->processes, processes.entries.count);
    id_map_free(&processes);
}

static void free_sweep(struct sweep *sweep) {
    free(sweep->threads);
    free(sweep->by_context);
    array_free(&sweep->processes);
    value_sums_free(&sweep->by_thread);
}

static void add_to_run(struct run *run, uint32_t context, uint32_t metric, double nanoseconds) {
    if (nanoseconds == 0)
        return;
    accumulator_add(accumulator_table_row(&run->sums, context, metric), nanoseconds / 1e9);
    run->totals.items[metric] += nanoseconds / 1e9;
}

static int compare_threads_of_values(const void *left, const void *right) {
    const struct value *a = left;
    const struct value *b = right;
    return a->metric != b->metric ? COMPARE(a->metric, b->metric) : COMPARE(a->context, b->context);
}

/* Each thread then measures the blame, and nothing else. */
static bool replace_values(struct sweep *sweep, size_t thread_count, struct error *error) {
    struct run *run = sweep->run;
    struct profile *all = &sweep->by_thread.profile;
    struct profile own = {0};
    array_sort(&all->values, compare_threads_of_values);
    array_push(&run->metric_lists, sweep->metric);
    bool done = true;
    size_t next = 0;
    for (size_t i = 0; done && i < thread_count; i++) {
        struct run_thread *thread = &run->threads.items[sweep->list[i] - run->threads.items];
        own.values.count = 0;
        for (; next < all->values.count && all->values.items[next].metric == i; next++)
            profile_add_cost(&own, all->values.items[next].context, sweep->metric,
                             all->values.items[next].cost / 1e9);
        thread->first_metric = run->metric_lists.count - 1;
        thread->metric_count = 1;
        done = spool_store_values(&run->spool, &own, &thread->values, error);
    }
    profile_free(&own);
    return done;
}

static bool keep_sweep(struct sweep *sweep, size_t thread_count, uint32_t nobody,
                       struct error *error) {
    struct run *run = sweep->run;
    sweep->by_context[nobody] = sweep->for_nobody;
    for (uint32_t context = 0; context < cct_size(&run->dataset.tree); context++)
        add_to_run(run, context, sweep->metric, sweep->by_context[context]);
    return replace_values(sweep, thread_count, error);
}

static bool blame_one_run(struct run *run, const struct changes_request *request, uint32_t metric,
                          uint32_t nobody, struct error *error) {
    struct sweep sweep = {run, metric, .list = request->threads};
    struct state_changes changes;
    start_sweep(&sweep, request->thread_count);
    state_changes_init(&changes, request);
    bool done = true;
    while (done && !changes.is_at_end) {
        done = state_changes_next(&changes, error);
        for (size_t i = 0; done && i < changes.batch.count; i++)
            apply_change(&sweep, changes.batch.items[i]);
    }
    state_changes_free(&changes);
    done = done && keep_sweep(&sweep, request->thread_count, nobody, error);
    free_sweep(&sweep);
    return done;
}

static bool add_definitions(struct run *run, uint32_t *metric, uint32_t *nobody,
                            struct error *error) {
    struct dataset *dataset = &run->dataset;
    char *name = copy_string(BLAME_METRIC);
    while (metrics_find(&dataset->metrics, name, metric))
        replace_string(&name, format_string("TRACED %s", name));
    struct metric waiting = {
        .name = name, .period = 1, .visibility = METRIC_SHOWN, .shows_percent = true};
    bool done = metrics_add(&dataset->metrics, &waiting, metric, error);
    free(name);
    array_extend(&run->totals, metrics_count(&dataset->metrics));
    array_extend(&run->helper_totals, metrics_count(&dataset->metrics));
    *nobody = cct_append(
        &dataset->tree, CCT_ROOT,
        scopes_add_named(&dataset->scopes, SCOPE_PLACEHOLDER, bytes_of_string(BLAME_NOBODY)));
    activities_follow(&run->activities, &dataset->tree);
    frames_follow(&run->frames, &dataset->scopes);
    array_push(&run->functions, place_named(BLAME_NOBODY));
    return done;
}

bool run_add_blame(struct run *run, const struct blame_request *request, uint32_t *metric,
                   struct error *error) {
    if (!run_require_traces(run, "the blame", error))
        return false;
    uint32_t nobody;
    uint32_t *states = list_states(run, request->contexts);
    bool done = add_definitions(run, metric, &nobody, error);
    struct thread_sets sets;
    thread_sets_list(&sets, run, NULL, ACROSS_THREADS);
    ARRAY(const struct run_thread *) traced = {0};
    for (size_t i = 0; done && i < sets.threads.count; i++) {
        const struct run_thread *thread = sets.threads.items[i];
        if (trace_exists(&thread->trace) && thread->role != THREAD_GPU_STREAM)
            array_push(&traced, thread);
        if (i + 1 < sets.threads.count && sets.threads.items[i + 1]->run == thread->run)
            continue;
        struct changes_request changes = {run, traced.items, traced.count, states,
                                          .jobs = request->jobs ? request->jobs
                                                                : workers_default_jobs()};
        done = blame_one_run(run, &changes, *metric, nobody, error);
        traced.count = 0;
    }
    array_free(&traced);
    thread_sets_free(&sets);
    free(states);
    return done;
}
