/* How busy each GPU is, and what the host does while it is not, from one sweep through a run's
 * traces. A device is the streams of one process that have the same device number; hpcrun gives all
 * of them the same. The struct borrows the run and owns its arrays. */
#ifndef ANALYSIS_GPU_GPU_DEVICES_H
#define ANALYSIS_GPU_GPU_DEVICES_H

#include "analysis/gpu/gpu_costs.h"
#include "cct/value_sums.h"

/* Times are in seconds, and count once where streams overlap. */
struct gpu_device {
    struct place place; /* empty, as tables need one */
    const char *run, *host;
    double rank, number;
    double operations;    /* kernels, copies and memsets */
    double elapsed;       /* what all traces of its run span */
    double span;          /* from its first operation to the end of its last */
    double busy;          /* with any operation */
    double kernel;        /* with any kernel */
    double compute;       /* with a kernel that is not one of communication */
    double communication; /* with one that is */
    double overlap;       /* with both */
    double moving;        /* with a copy, and no kernel */
    double busy_percent;  /* of the elapsed time */
    double kernel_sum;    /* the computing kernels' times added up, which needs no traces */
    double idle_before, idle_between, idle_after;
};

/* An operation is tiny if it follows a short gap, and the device is soon idle again. */
enum {
    MOST_TINY_NANOSECONDS = 50000,
    MOST_GAP_NANOSECONDS = 500000,
};

struct gpu_devices {
    ARRAY(struct gpu_device) list; /* by run and rank */
    bool are_traced, has_host_traces;

    /* The rest is summed over the devices. Each moment of idleness is shared equally among those of
     * the process's threads that work or, if none does, that wait, or else among those that have
     * nothing to do with the GPU. It goes to the outermost call of
     * an activity, such as the GPU's runtime or MPI, or else to where the thread is. */
    double *idle_by_context;
    struct value_sums idle_by_thread; /* a value's `metric` is the thread's position in the run */
    double idle, idle_unsampled;

    double *gaps_by_context; /* of a tiny operation: the gaps before it */
    double gaps, tiny_operations, tiny_seconds;

    /* The seconds of computing kernels by context. A value's `metric` is its device's position. */
    struct value_sums kernel_times;
};

bool run_has_stream_traces(const struct run *run);

struct gpu_request {
    unsigned jobs;   /* 0 for one for each CPU */
    double from, to; /* idleness is shared out only between these seconds; a `to` of 0 is the end */
    bool keeps_threads; /* fills idle_by_thread */
};

/* Without traces of streams, each rank is a device, and most of its figures are NaN. If a trace
 * cannot be read, it fails and gives those figures. */
bool gpu_devices_measure(struct gpu_devices *devices, const struct gpu_costs *costs,
                         struct gpu_request request, struct error *error);
void gpu_devices_free(struct gpu_devices *devices);

#endif
