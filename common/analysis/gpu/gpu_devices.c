/* As in analysis/timeline/blame_sweep.c, each process has a meter of the idleness that one of its
 * threads has been charged so far, and a thread's share is the difference of two readings. */
#include "analysis/gpu/gpu_devices.h"

#include "analysis/thread_sets.h"
#include "analysis/timeline/state_changes.h"
#include "cct/placeholder.h"

enum host_state {
    HOST_WORKS,
    HOST_WAITS,
    HOST_STANDS_BY,
    HOST_STATES,
    HOST_UNSAMPLED = HOST_STATES,
};

struct host_meter {
    uint64_t time; /* up to which it has counted */
    int32_t idle_devices;
    int32_t threads[HOST_STATES];
    double charge[HOST_STATES]; /* nanoseconds for each thread in that state */
};

/* Times are in nanoseconds. */
struct device_meter {
    const struct run_thread *stream; /* its first */
    uint32_t process;
    int32_t running[GPU_KINDS], working; /* operations */
    uint64_t time, first, last, operations;
    uint64_t busy, kernel, compute, communication, overlap, moving, kernel_sum;

    /* Of the stretch of work that is under way. */
    uint64_t began, gap, operations_before;
    uint32_t context;
};

struct gpu_lane {
    uint32_t process, thread; /* the latter is its position in the run */
    bool stands_by;
    uint32_t device; /* from 1; 0 for a thread of the host */
    uint32_t context;
    double reading; /* of its process's meter, when it entered that context */
    uint64_t since; /* likewise the time, of a stream */
};

struct gpu_sweep {
    struct gpu_devices *result;
    const struct gpu_costs *costs;
    struct gpu_request request;
    const uint32_t *charged; /* by context: which gets the idleness of a thread that is there */
    struct gpu_lane *lanes;
    ARRAY(struct host_meter) processes;
    ARRAY(struct device_meter) devices;
    struct time_span span;
    bool has_begun;
};

static double time_in_window(const struct gpu_sweep *sweep, uint64_t time) {
    double passed = (double)(time - sweep->span.start);
    double to = sweep->request.to > 0 ? sweep->request.to * 1e9 : INFINITY;
    return fmin(fmax(passed, sweep->request.from * 1e9), to);
}

static void advance_host(struct gpu_sweep *sweep, struct host_meter *meter, uint64_t time) {
    double idle =
        (time_in_window(sweep, time) - time_in_window(sweep, meter->time)) * meter->idle_devices;
    enum host_state state = meter->threads[HOST_WORKS]   ? HOST_WORKS
                            : meter->threads[HOST_WAITS] ? HOST_WAITS
                                                         : HOST_STANDS_BY;
    if (meter->threads[state])
        meter->charge[state] += idle / meter->threads[state];
    else
        sweep->result->idle_unsampled += idle / 1e9;
    meter->time = time;
}

static enum host_state host_state_at(const struct run *run, const struct gpu_lane *lane,
                                     uint32_t context) {
    if (context == CCT_ROOT)
        return HOST_UNSAMPLED;
    if (lane->stands_by)
        return HOST_STANDS_BY;
    unsigned activity = activity_of(&run->activities, context);
    return activity == ACTIVITY_WAITING || activity == ACTIVITY_OPENMP ? HOST_WAITS : HOST_WORKS;
}

static void change_host(struct gpu_sweep *sweep, struct gpu_lane *lane, uint32_t context) {
    struct host_meter *meter = &sweep->processes.items[lane->process];
    enum host_state left = host_state_at(sweep->costs->run, lane, lane->context);
    enum host_state entered = host_state_at(sweep->costs->run, lane, context);
    if (left != HOST_UNSAMPLED) {
        struct value share = {sweep->charged[lane->context],
                              lane->thread,
                              {(meter->charge[left] - lane->reading) / 1e9}};
        sweep->result->idle_by_context[share.context] += share.cost;
        if (sweep->request.keeps_threads && share.cost > 0)
            value_sums_add(&sweep->result->idle_by_thread, &share);
        meter->threads[left]--;
    }
    if (entered != HOST_UNSAMPLED) {
        lane->reading = meter->charge[entered];
        meter->threads[entered]++;
        sweep->result->has_host_traces = true;
    }
}

static void advance_device(struct device_meter *device, uint64_t time) {
    uint64_t passed = time - device->time;
    bool computes = device->running[GPU_KERNEL];
    bool communicates = device->running[GPU_COMMUNICATION];
    bool copies =
        device->running[GPU_COPY_IN] || device->running[GPU_COPY_OUT] || device->running[GPU_COPY];
    device->busy += device->working ? passed : 0;
    device->kernel += computes || communicates ? passed : 0;
    device->compute += computes ? passed : 0;
    device->communication += communicates ? passed : 0;
    device->overlap += computes && communicates ? passed : 0;
    device->moving += copies && !computes && !communicates ? passed : 0;
    device->time = time;
}

static void begin_work(struct device_meter *device, uint32_t context) {
    if (device->operations == 0)
        device->first = device->time;
    device->gap = device->operations ? device->time - device->last : UINT64_MAX;
    device->began = device->time;
    device->operations_before = device->operations;
    device->context = context;
}

static void end_work(struct gpu_devices *result, struct device_meter *device) {
    uint64_t length = device->time - device->began;
    device->last = device->time;
    if (length > MOST_TINY_NANOSECONDS || device->gap > MOST_GAP_NANOSECONDS)
        return;
    result->gaps_by_context[device->context] += (double)device->gap / 1e9;
    result->gaps += (double)device->gap / 1e9;
    result->tiny_operations += (double)(device->operations - device->operations_before);
    result->tiny_seconds += (double)length / 1e9;
}

static void change_stream(struct gpu_sweep *sweep, struct gpu_lane *lane, uint32_t context,
                          uint64_t time) {
    struct device_meter *device = &sweep->devices.items[lane->device - 1];
    unsigned left = sweep->costs->kinds[lane->context];
    unsigned entered = sweep->costs->kinds[context];
    bool was_idle = device->working == 0;
    advance_device(device, time);
    if (left == GPU_KERNEL) {
        uint32_t position = (uint32_t)sweep->result->list.count + lane->device - 1;
        struct value spent = {lane->context, position, {(double)(time - lane->since) / 1e9}};
        value_sums_add(&sweep->result->kernel_times, &spent);
        device->kernel_sum += time - lane->since;
    }
    lane->since = time;
    device->running[left]--;
    device->running[entered]++;
    device->working += gpu_kind_is_work(entered) - gpu_kind_is_work(left);
    if (was_idle && device->working)
        begin_work(device, context);
    else if (!was_idle && !device->working)
        end_work(sweep->result, device);
    device->operations += gpu_kind_is_work(entered);
    sweep->processes.items[lane->process].idle_devices += (device->working == 0) - was_idle;
}

static void apply_change(struct gpu_sweep *sweep, struct state_change change) {
    if (!sweep->has_begun) {
        sweep->has_begun = true;
        sweep->span.start = change.time;
        for (size_t i = 0; i < sweep->processes.count; i++)
            sweep->processes.items[i].time = change.time;
    }
    struct gpu_lane *lane = &sweep->lanes[change.thread];
    uint32_t context = change.state ? change.state - 1 : CCT_ROOT;
    sweep->span.end = MAX(sweep->span.end, change.time);
    advance_host(sweep, &sweep->processes.items[lane->process], sweep->span.end);
    if (lane->device)
        change_stream(sweep, lane, context, sweep->span.end);
    else
        change_host(sweep, lane, context);
    lane->context = context;
}

static double kernel_seconds_of(const struct gpu_costs *costs, const struct run_thread *thread) {
    double seconds = 0;
    for (size_t i = 0; i < thread->time_count; i++) {
        const struct thread_time *time = &costs->run->times.items[thread->first_time + i];
        if (costs->measures[time->metric])
            seconds +=
                time->of[ACTIVITY_GPU] * metric_seconds(run_metric(costs->run, time->metric));
    }
    return seconds;
}

static void list_lanes(struct gpu_sweep *sweep, const struct run_thread *const *threads,
                       size_t count) {
    struct id_map processes = {0};
    struct id_map devices = {0};
    sweep->lanes = allocate(count, sizeof *sweep->lanes);
    for (size_t i = 0; i < count; i++) {
        const struct run_thread *thread = threads[i];
        struct gpu_lane *lane = &sweep->lanes[i];
        uint64_t key = process_key(thread->run, thread->host, thread->pid, thread->rank);
        lane->process = id_map_number(&processes, key, NULL) - 1;
        array_extend(&sweep->processes, processes.entries.count);
        lane->thread = (uint32_t)(thread - sweep->costs->run->threads.items);
        lane->stands_by =
            thread->role == THREAD_HELPER ||
            (thread->role == THREAD_INDEPENDENT && kernel_seconds_of(sweep->costs, thread) == 0);
        bool is_new = false;
        if (thread->role == THREAD_GPU_STREAM)
            lane->device =
                id_map_number(&devices, id_map_key(lane->process, thread->device), &is_new);
        if (is_new) {
            array_push(&sweep->devices, (struct device_meter){thread, .process = lane->process});
            sweep->processes.items[lane->process].idle_devices++;
        }
    }
    id_map_free(&processes);
    id_map_free(&devices);
}

static double in_seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / 1e9;
}

/* One without operations was idle throughout, which counts as before its first. */
static void keep_device(struct gpu_sweep *sweep, const struct device_meter *meter) {
    struct time_span all = sweep->span;
    uint64_t first = meter->operations ? meter->first : all.end;
    uint64_t last = meter->operations ? meter->last : all.end;
    struct gpu_device device = {
        .place = place_named(""),
        .run = meter->stream->run,
        .host = meter->stream->host,
        .rank = meter->stream->rank,
        .number = meter->stream->device,
        .operations = (double)meter->operations,
        .elapsed = in_seconds(all.end - all.start),
        .span = in_seconds(last - first),
        .busy = in_seconds(meter->busy),
        .busy_percent = percent_of((double)meter->busy, (double)(all.end - all.start)),
        .kernel = in_seconds(meter->kernel),
        .compute = in_seconds(meter->compute),
        .communication = in_seconds(meter->communication),
        .overlap = in_seconds(meter->overlap),
        .moving = in_seconds(meter->moving),
        .kernel_sum = in_seconds(meter->kernel_sum),
        .idle_before = in_seconds(first - all.start),
        .idle_between = in_seconds(last - first - meter->busy),
        .idle_after = in_seconds(all.end - last),
    };
    sweep->result->idle += in_seconds(all.end - all.start - meter->busy);
    array_push(&sweep->result->list, device);
}

static bool apply_changes(struct gpu_sweep *sweep, struct state_log *log,
                          const struct run_thread *const *threads, size_t count,
                          struct error *error) {
    struct state_changes changes;
    unsigned jobs = workers_jobs_for(sweep->request.jobs);
    bool done = state_changes_init(&changes, log, threads, count, jobs, error);
    while (done && !changes.is_at_end) {
        done = state_changes_next(&changes, error);
        for (size_t i = 0; done && i < changes.batch.count; i++)
            apply_change(sweep, changes.batch.items[i]);
    }
    state_changes_free(&changes);
    return done;
}

static bool sweep_run(struct gpu_sweep sweep, struct state_log *log,
                      const struct run_thread *const *threads, size_t count, struct error *error) {
    list_lanes(&sweep, threads, count);
    bool done = !sweep.devices.count || apply_changes(&sweep, log, threads, count, error);
    for (size_t i = 0; sweep.has_begun && i < sweep.processes.count; i++)
        advance_host(&sweep, &sweep.processes.items[i], sweep.span.end);
    for (size_t i = 0; i < sweep.devices.count; i++)
        keep_device(&sweep, &sweep.devices.items[i]);
    free(sweep.lanes);
    array_free(&sweep.processes);
    array_free(&sweep.devices);
    return done;
}

/* A state is its context plus 1, so that idle records count towards the span too. */
static void list_states(const struct run *run, uint32_t *states, uint32_t *charged) {
    const struct cct *tree = &run->dataset.tree;
    states[CCT_ROOT] = CCT_ROOT + 1;
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        uint32_t parent = cct_parent(tree, context);
        unsigned activity = activity_of(&run->activities, context);
        bool is_within_call =
            !activity_is_computation(activity) && activity == activity_of(&run->activities, parent);
        const struct scope *frame = cct_scope(tree, cct_frame(tree, context));
        bool is_idle =
            scope_is_idle(frame) || (frame->kind == SCOPE_PLACEHOLDER &&
                                     strcmp(cct_name(tree, frame->name), UNTRACED_CODE) == 0);
        states[context] = (is_idle ? CCT_ROOT : context) + 1;
        charged[context] = is_within_call ? charged[parent] : context;
    }
}

static bool sweep_runs(struct gpu_devices *devices, const struct gpu_costs *costs,
                       struct gpu_request wanted, struct error *error) {
    const struct run *run = costs->run;
    size_t size = cct_size(&run->dataset.tree);
    devices->idle_by_context = allocate(size, sizeof(double));
    devices->gaps_by_context = allocate(size, sizeof(double));
    uint32_t *states = allocate(size, sizeof *states);
    uint32_t *charged = allocate(size, sizeof *charged);
    list_states(run, states, charged);
    struct thread_sets sets;
    thread_sets_list(&sets, run, NULL, ACROSS_THREADS);
    ARRAY(const struct run_thread *) traced = {0};
    struct state_log *log =
        state_log_create(&(struct log_request){run, states, .keeps_gaps = true});
    bool done = true;
    for (size_t i = 0; done && i < sets.threads.count; i++) {
        const struct run_thread *thread = sets.threads.items[i];
        if (trace_exists(&thread->trace))
            array_push(&traced, thread);
        if (i + 1 < sets.threads.count && sets.threads.items[i + 1]->run == thread->run)
            continue;
        done = sweep_run((struct gpu_sweep){devices, costs, wanted, .charged = charged}, log,
                         traced.items, traced.count, error);
        traced.count = 0;
    }
    state_log_destroy(log);
    array_free(&traced);
    thread_sets_free(&sets);
    free(charged);
    return done;
}

bool run_has_stream_traces(const struct run *run) {
    for (size_t i = 0; run->keeps_traces && i < run->threads.count; i++) {
        const struct run_thread *thread = &run->threads.items[i];
        if (thread->role == THREAD_GPU_STREAM && trace_exists(&thread->trace))
            return true;
    }
    return false;
}

static void list_ranks(struct gpu_devices *devices, const struct gpu_costs *costs) {
    struct thread_sets ranks;
    thread_sets_list(&ranks, costs->run, NULL, ACROSS_RANKS);
    for (size_t i = 0; !costs->run->has_sums && i < ranks.list.count; i++) {
        const struct thread_set *rank = &ranks.list.items[i];
        struct gpu_device device = {place_named(""),     rank->common.run,  rank->common.host,
                                    rank->common.rank,   .operations = NAN, .elapsed = NAN,
                                    .span = NAN,         .busy = NAN,       .busy_percent = NAN,
                                    .kernel = NAN,       .compute = NAN,    .communication = NAN,
                                    .overlap = NAN,      .moving = NAN,     .idle_before = NAN,
                                    .idle_between = NAN, .idle_after = NAN};
        for (size_t at = rank->first; at < rank->first + rank->count; at++)
            device.kernel_sum += kernel_seconds_of(costs, ranks.threads.items[at]);
        bool is_known = device.kernel_sum > 0;
        device.kernel_sum = is_known ? device.kernel_sum : NAN;
        if (is_known || ranks.list.count == 1)
            array_push(&devices->list, device);
    }
    thread_sets_free(&ranks);
}

/* A trace can be cut to nothing, or name no operation. */
bool gpu_devices_measure(struct gpu_devices *devices, const struct gpu_costs *costs,
                         struct gpu_request request, struct error *error) {
    *devices = (struct gpu_devices){0};
    bool done = !run_has_stream_traces(costs->run) || sweep_runs(devices, costs, request, error);
    for (size_t i = 0; done && i < devices->list.count; i++)
        devices->are_traced |= devices->list.items[i].busy > 0;
    if (!devices->are_traced) {
        gpu_devices_free(devices);
        list_ranks(devices, costs);
    }
    return done;
}

void gpu_devices_free(struct gpu_devices *devices) {
    array_free(&devices->list);
    free(devices->idle_by_context);
    free(devices->gaps_by_context);
    value_sums_free(&devices->kernel_times);
    value_sums_free(&devices->idle_by_thread);
    *devices = (struct gpu_devices){0};
}
