/* Builds a tree, values and held traces from the intervals that a tracer recorded: regions that a
 * thread entered and left, and operations that it launched on a GPU. Times are nanoseconds.
 *
 * A thread gets "time (sec)" and "visits" at each call path, as in a Score-P profile. A GPU
 * operation is recorded as hpcrun would: below the call that launched it and a placeholder such as
 * "<gpu kernel>", with its values in the launching thread and its times in the stream's trace. */
#ifndef FORMAT_INTERVALS_H
#define FORMAT_INTERVALS_H

#include "cct/cct.h"
#include "cct/value_sums.h"
#include "metric/metric.h"
#include "stream/held_trace.h"

#define INTERVAL_TIME_METRIC "time (sec)"

enum interval_metric {
    INTERVAL_TIME,
    INTERVAL_VISITS,
    INTERVAL_GPU_TIME, /* the first that only GPU runs have */
    INTERVAL_KERNEL_TIME,
    INTERVAL_COPY_TIME,
    INTERVAL_MEMSET_TIME,
    INTERVAL_KERNELS,
    INTERVAL_COPIES,
    INTERVAL_MEMSETS,
    INTERVAL_BYTES_IN,
    INTERVAL_BYTES_OUT,
    INTERVAL_BYTES_ON_DEVICE,
    INTERVAL_BYTES_TO_PEER,
    INTERVAL_BYTES_ELSEWHERE,
    INTERVAL_BYTES_SET,
    INTERVAL_BYTES_PAGEABLE,
    INTERVAL_REGISTERS,
    INTERVAL_BLOCK_THREADS,
    INTERVAL_METRICS,
};

/* What the threads of one input share. It borrows the tree and owns nothing. */
struct intervals {
    struct cct *tree;
    uint32_t metrics[INTERVAL_METRICS];
};

/* Adds the metrics, those of GPUs only if asked. A reader that meets its first GPU operation late
 * may call this again. */
bool intervals_init(struct intervals *intervals, struct cct *tree, struct metrics *metrics,
                    bool has_gpu, struct error *error);

/* A call path that a thread has been in. */
struct interval_path {
    uint32_t context;
    uint64_t time, visits; /* the time is exclusive */
};

struct open_interval {
    uint32_t path; /* its position among the thread's */
    uint64_t end;  /* UINT64_MAX until it is left */
};

/* A thread or a GPU stream. Zeroed, it is ready; it owns its parts. Give it its intervals in order
 * of their starts: a time before the last one counts as that. Outside all intervals it is idle. */
struct interval_thread {
    ARRAY(struct open_interval) stack;
    ARRAY(struct interval_path) paths;
    struct id_map path_numbers; /* from 1, by parent context and scope */
    struct value_sums costs;    /* of other metrics */
    struct trace_builder trace;
    uint64_t start, now;
    bool is_stream;
};

/* The context that the thread is in, or the root. */
static inline uint32_t interval_context(const struct interval_thread *thread) {
    return thread->stack.count ? thread->paths.items[array_last(&thread->stack).path].context
                               : CCT_ROOT;
}

/* The context that an id in the thread's trace stands for. */
static inline uint32_t interval_traced_context(const struct interval_thread *thread, uint32_t id) {
    return id ? thread->paths.items[id - 1].context : CCT_ROOT;
}

/* Enters a region, and returns its context. `parent` is interval_context() as a rule; an OpenMP
 * worker gives the context in which its team was started. */
uint32_t interval_enter(const struct intervals *intervals, struct interval_thread *thread,
                        uint64_t time, uint32_t parent, uint32_t scope);

/* Leaves the innermost region, if there is one. */
void interval_leave(struct interval_thread *thread, uint64_t time);

/* For formats that give an interval whole: leaves those that have ended by this time, and returns
 * the context that the thread is then in. */
uint32_t interval_context_at(struct interval_thread *thread, uint64_t time);

/* Nests a whole interval in those that are open, and returns its context. `parent` is
 * interval_context_at() its start, or lies below that. Of two that start together, add the longer
 * first. One that outlasts its parent is cut. */
uint32_t interval_add(const struct intervals *intervals, struct interval_thread *thread,
                      struct time_span span, uint32_t parent, uint32_t scope);

/* The same for the time that a sample stands for, which is no visit. */
uint32_t interval_add_sample(const struct intervals *intervals, struct interval_thread *thread,
                             struct time_span span, uint32_t parent, uint32_t scope);

/* Adds to any other metric of the thread, such as a kernel's registers or a CPU sample. */
static inline void interval_add_cost(struct interval_thread *thread, uint32_t context,
                                     uint32_t metric, double cost) {
    value_sums_add(&thread->costs, &(struct value){context, metric, {cost}});
}

enum device_operation_kind {
    DEVICE_KERNEL,
    DEVICE_COPY_IN,  /* from the host to the device */
    DEVICE_COPY_OUT, /* and back */
    DEVICE_COPY_ON_DEVICE,
    DEVICE_COPY_TO_PEER,
    DEVICE_COPY_OTHER,
    DEVICE_MEMSET,
    DEVICE_OPERATION_KINDS,
};

struct device_operation {
    enum device_operation_kind kind;
    struct time_span span;
    uint32_t scope;                    /* of the kernel, to lie below the placeholder; 0 for none */
    uint64_t bytes;                    /* of a copy or memset */
    bool is_pageable;                  /* the host's memory of a copy */
    uint32_t registers, block_threads; /* of a kernel; 0 if unknown */

    /* The thread that launched it, which gets the values and must not be finished yet, and the
     * context of the call. With NULL and the root, the stream itself gets them. */
    struct interval_thread *launcher;
    uint32_t call;
};

/* Adds an operation to a stream, and returns its context. Where operations of one stream overlap,
 * each has its whole time as a value, and the trace shows the one that started last. */
uint32_t interval_launch(const struct intervals *intervals, struct interval_thread *stream,
                         const struct device_operation *operation);

/* Closes what is open: a whole interval at its end, and any other at the last time that was given.
 * Then adds the values to the profile, gives it the trace and the span, and leaves the thread
 * zeroed. The profile's identity and its list of metrics are the caller's to set. */
void interval_thread_finish(const struct intervals *intervals, struct interval_thread *thread,
                            struct profile *profile);

void interval_thread_free(struct interval_thread *thread); /* and leaves it zeroed */

/* Makes a GPU stream of a profile that has its host and rank. `position` counts the streams of
 * that rank from 0, and `stream` is the number that the GPU's runtime gave this one. */
void profile_identify_stream(struct profile *profile, uint32_t position, uint32_t device,
                             uint64_t stream);

#endif
