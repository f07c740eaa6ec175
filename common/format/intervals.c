#include "format/intervals.h"

#include "cct/placeholder.h"
#include "format/input_format.h"

#define NOT_LEFT UINT64_MAX

/* The names are Score-P's and hpcrun's. */
static const struct {
    const char *name, *description;
} definitions[INTERVAL_METRICS] = {
    [INTERVAL_TIME] = {INTERVAL_TIME_METRIC, "Time by the wall clock"},
    [INTERVAL_VISITS] = {"visits", "Number of visits"},
    [INTERVAL_GPU_TIME] = {"GPUOP (sec)", "GPU time: all operations"},
    [INTERVAL_KERNEL_TIME] = {"GKER (sec)", "GPU time: kernels"},
    [INTERVAL_COPY_TIME] = {"GXCOPY (sec)", "GPU time: explicit copies"},
    [INTERVAL_MEMSET_TIME] = {"GMSET (sec)", "GPU time: setting memory"},
    [INTERVAL_KERNELS] = {"GKER:COUNT", "GPU kernels launched"},
    [INTERVAL_COPIES] = {"GXCOPY:COUNT", "Explicit GPU copies"},
    [INTERVAL_MEMSETS] = {"GMSET:COUNT", "Settings of GPU memory"},
    [INTERVAL_BYTES_IN] = {"GXCOPY:H2D (B)", "Bytes copied from host to device"},
    [INTERVAL_BYTES_OUT] = {"GXCOPY:D2H (B)", "Bytes copied from device to host"},
    [INTERVAL_BYTES_ON_DEVICE] = {"GXCOPY:D2D (B)", "Bytes copied within a device"},
    [INTERVAL_BYTES_TO_PEER] = {"GXCOPY:P2P (B)", "Bytes copied between devices"},
    [INTERVAL_BYTES_ELSEWHERE] = {"GXCOPY:UNK (B)", "Bytes of other copies"},
    [INTERVAL_BYTES_SET] = {"GMSET:UNK (B)", "Bytes of GPU memory set"},
    [INTERVAL_BYTES_PAGEABLE] = {"GXCOPY:PAG (B)", "Bytes copied to or from pageable memory"},
    [INTERVAL_REGISTERS] = {"GKER:THR_REG_ACUMU", "Registers of a thread, summed over launches"},
    [INTERVAL_BLOCK_THREADS] = {"GKER:BLK_THR_ACUMU", "Threads of a block, summed over launches"},
};

static const struct operation_record {
    const char *placeholder;
    enum interval_metric time, count, bytes;
} operation_records[DEVICE_OPERATION_KINDS] = {
    [DEVICE_KERNEL] = {"GPUKernl", INTERVAL_KERNEL_TIME, INTERVAL_KERNELS, INTERVAL_METRICS},
    [DEVICE_COPY_IN] = {"GPUCpH2D", INTERVAL_COPY_TIME, INTERVAL_COPIES, INTERVAL_BYTES_IN},
    [DEVICE_COPY_OUT] = {"GPUCpD2H", INTERVAL_COPY_TIME, INTERVAL_COPIES, INTERVAL_BYTES_OUT},
    [DEVICE_COPY_ON_DEVICE] = {"GPUCp?2?", INTERVAL_COPY_TIME, INTERVAL_COPIES,
                               INTERVAL_BYTES_ON_DEVICE},
    [DEVICE_COPY_TO_PEER] = {"GPUCp?2?", INTERVAL_COPY_TIME, INTERVAL_COPIES,
                             INTERVAL_BYTES_TO_PEER},
    [DEVICE_COPY_OTHER] = {"GPUCp?2?", INTERVAL_COPY_TIME, INTERVAL_COPIES,
                           INTERVAL_BYTES_ELSEWHERE},
    [DEVICE_MEMSET] = {"GPUMemst", INTERVAL_MEMSET_TIME, INTERVAL_MEMSETS, INTERVAL_BYTES_SET},
};

bool intervals_init(struct intervals *intervals, struct cct *tree, struct metrics *metrics,
                    bool has_gpu, struct error *error) {
    intervals->tree = tree;
    for (size_t i = 0; i < (has_gpu ? INTERVAL_METRICS : INTERVAL_GPU_TIME); i++) {
        enum visibility visibility = i < INTERVAL_REGISTERS ? METRIC_SHOWN : METRIC_HIDDEN;
        if (!metrics_add_cost(metrics, definitions[i].name, definitions[i].description, visibility,
                              &intervals->metrics[i], error))
            return false;
    }
    return true;
}

/* Charges the time since the last event to the innermost interval. */
static inline void advance(struct interval_thread *thread, uint64_t time) {
    if (time <= thread->now)
        return;
    if (thread->stack.count)
        thread->paths.items[array_last(&thread->stack).path].time += time - thread->now;
    thread->now = time;
}

/* A path's id in the trace is its position plus 1, which leaves 0 for the root. A stream keeps
 * the records that take no time, so that its operations can be counted. */
static inline void trace_innermost(struct interval_thread *thread) {
    uint32_t id = thread->stack.count ? array_last(&thread->stack).path + 1 : 0;
    if (thread->is_stream)
        trace_builder_push_id(&thread->trace, thread->now, id);
    else
        trace_builder_add_id(&thread->trace, thread->now, id);
}

static inline uint32_t open_interval(const struct intervals *intervals,
                                     struct interval_thread *thread, struct time_span span,
                                     uint32_t parent, uint32_t scope) {
    advance(thread, span.start);
    if (thread->paths.count == 0)
        thread->start = thread->now;
    bool is_new;
    uint32_t path = id_map_number(&thread->path_numbers, id_map_key(parent, scope), &is_new) - 1;
    if (is_new)
        array_push(&thread->paths,
                   (struct interval_path){.context = cct_child(intervals->tree, parent, scope)});
    thread->paths.items[path].visits++;
    array_push(&thread->stack, (struct open_interval){path, span.end});
    trace_innermost(thread);
    return thread->paths.items[path].context;
}

uint32_t interval_enter(const struct intervals *intervals, struct interval_thread *thread,
                        uint64_t time, uint32_t parent, uint32_t scope) {
    return open_interval(intervals, thread, (struct time_span){time, NOT_LEFT}, parent, scope);
}

void interval_leave(struct interval_thread *thread, uint64_t time) {
    if (thread->stack.count == 0)
        return;
    advance(thread, time);
    thread->stack.count--;
    trace_innermost(thread);
}

uint32_t interval_context_at(struct interval_thread *thread, uint64_t time) {
    while (thread->stack.count && array_last(&thread->stack).end <= time)
        interval_leave(thread, array_last(&thread->stack).end);
    return interval_context(thread);
}

uint32_t interval_add(const struct intervals *intervals, struct interval_thread *thread,
                      struct time_span span, uint32_t parent, uint32_t scope) {
    if (thread->stack.count)
        span.end = MIN(span.end, array_last(&thread->stack).end);
    return open_interval(intervals, thread, span, parent, scope);
}

uint32_t interval_add_sample(const struct intervals *intervals, struct interval_thread *thread,
                             struct time_span span, uint32_t parent, uint32_t scope) {
    uint32_t context = interval_add(intervals, thread, span, parent, scope);
    thread->paths.items[array_last(&thread->stack).path].visits--;
    return context;
}

uint32_t interval_launch(const struct intervals *intervals, struct interval_thread *stream,
                         const struct device_operation *operation) {
    const struct operation_record *record = &operation_records[operation->kind];
    struct time_span span = operation->span;
    uint32_t parent = operation->call;
    uint32_t scope =
        scopes_add_code(intervals->tree->scopes, PLACEHOLDER_CODE(record->placeholder));
    if (operation->scope) {
        parent = cct_child(intervals->tree, parent, scope);
        scope = operation->scope;
    }
    stream->is_stream = true;
    interval_context_at(stream, span.start);
    uint32_t context = open_interval(intervals, stream, span, parent, scope);

    struct interval_thread *owner = operation->launcher ? operation->launcher : stream;
    const uint32_t *metrics = intervals->metrics;
    double seconds = span.end > span.start ? (double)(span.end - span.start) / 1e9 : 0;
    interval_add_cost(owner, context, metrics[INTERVAL_GPU_TIME], seconds);
    interval_add_cost(owner, context, metrics[record->time], seconds);
    interval_add_cost(owner, context, metrics[record->count], 1);
    if (operation->bytes && record->bytes < INTERVAL_METRICS)
        interval_add_cost(owner, context, metrics[record->bytes], (double)operation->bytes);
    if (operation->bytes && operation->is_pageable)
        interval_add_cost(owner, context, metrics[INTERVAL_BYTES_PAGEABLE],
                          (double)operation->bytes);
    if (operation->registers)
        interval_add_cost(owner, context, metrics[INTERVAL_REGISTERS], operation->registers);
    if (operation->block_threads)
        interval_add_cost(owner, context, metrics[INTERVAL_BLOCK_THREADS],
                          operation->block_threads);
    return context;
}

void interval_thread_finish(const struct intervals *intervals, struct interval_thread *thread,
                            struct profile *profile) {
    while (thread->stack.count) {
        uint64_t end = array_last(&thread->stack).end;
        interval_leave(thread, end == NOT_LEFT ? 0 : end);
    }
    trace_builder_finish(&thread->trace, profile);
    if (thread->paths.count) {
        array_push(&profile->trace_links, (struct trace_link){0, CCT_ROOT});
        profile->span = (struct time_span){thread->start, thread->now};
    }
    for (uint32_t i = 0; i < thread->paths.count; i++) {
        const struct interval_path *path = &thread->paths.items[i];
        array_push(&profile->trace_links, (struct trace_link){i + 1, path->context});
        if (thread->is_stream)
            continue;
        if (path->time)
            profile_add_cost(profile, path->context, intervals->metrics[INTERVAL_TIME],
                             (double)path->time / 1e9);
        if (path->visits)
            profile_add_cost(profile, path->context, intervals->metrics[INTERVAL_VISITS],
                             (double)path->visits);
    }
    for (size_t i = 0; i < thread->costs.profile.values.count; i++)
        array_push(&profile->values, thread->costs.profile.values.items[i]);
    interval_thread_free(thread);
}

void interval_thread_free(struct interval_thread *thread) {
    array_free(&thread->stack);
    array_free(&thread->paths);
    id_map_free(&thread->path_numbers);
    value_sums_free(&thread->costs);
    trace_builder_free(&thread->trace);
    *thread = (struct interval_thread){0};
}

void profile_identify_stream(struct profile *profile, uint32_t position, uint32_t device,
                             uint64_t stream) {
    profile->role = THREAD_GPU_STREAM;
    profile->thread = FIRST_GPU_THREAD + position;
    profile->device = device;
    profile->tuple.count = 0;
    profile_complete_tuple(profile);
    array_last(&profile->tuple) =
        (struct identifier){IDENTIFIER_GPU_DEVICE, IDENTIFIER_LOGICAL_ONLY, device, device};
    array_push(&profile->tuple,
               (struct identifier){IDENTIFIER_GPU_STREAM, IDENTIFIER_LOGICAL_ONLY, stream, stream});
}
