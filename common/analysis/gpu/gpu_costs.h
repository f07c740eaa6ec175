/* What a run's metrics and contexts say about GPUs. Every reader records an operation as hpcrun
 * does: below the call that launched it comes a placeholder such as "<gpu copyin>", and below that
 * of a kernel comes the code that ran on the device. This is the one place that knows the names of
 * those placeholders and of hpcrun's metrics. The struct borrows the run and owns the rest. */
#ifndef ANALYSIS_GPU_GPU_COSTS_H
#define ANALYSIS_GPU_GPU_COSTS_H

#include "analysis/view.h"

enum gpu_kind {
    GPU_NONE, /* the host's code */
    GPU_KERNEL,
    GPU_COMMUNICATION, /* a kernel of NCCL or RCCL */
    GPU_COPY_IN,
    GPU_COPY_OUT,
    GPU_COPY, /* within or between devices, or of unknown direction */
    GPU_MEMSET,
    GPU_SYNC,  /* the host waits, and the device does nothing for it */
    GPU_OTHER, /* such as an allocation */
    GPU_KINDS,
};

static inline bool gpu_kind_is_kernel(unsigned kind) {
    return kind == GPU_KERNEL || kind == GPU_COMMUNICATION;
}

static inline bool gpu_kind_is_copy(unsigned kind) {
    return kind >= GPU_COPY_IN && kind <= GPU_COPY;
}

/* Whether it keeps a device busy. */
static inline bool gpu_kind_is_work(unsigned kind) {
    return kind >= GPU_KERNEL && kind <= GPU_MEMSET;
}

/* Whether it counts in "the GPU's time". */
static inline bool gpu_kind_takes_time(unsigned kind) {
    return kind != GPU_NONE && kind != GPU_SYNC;
}

enum {
    STALL_REASONS = 12
};

/* Several metrics can measure one of these, as their names changed over the years. */
enum gpu_measure {
    GPU_UNMEASURED,
    GPU_ANY_SECONDS,  /* of operations of any kind */
    GPU_KIND_SECONDS, /* the same, from the metrics that each have one kind */
    GPU_OPERATIONS,
    GPU_BYTES_IN,
    GPU_BYTES_OUT,
    GPU_BYTES_ON_DEVICE,
    GPU_BYTES_TO_PEER,
    GPU_BYTES_OTHER,
    GPU_BYTES_PAGEABLE, /* a part of those before, where the tool records it */
    GPU_REGISTERS,      /* this and the next five are sums over launches */
    GPU_BLOCK_THREADS,
    GPU_WARPS,
    GPU_WARP_SLOTS,
    GPU_EARLY_WARPS, /* as hpcrun computed them until 2025 */
    GPU_EARLY_WARP_SLOTS,
    GPU_SAMPLE_COUNT,
    GPU_CYCLES, /* this and the rest are samples times their period */
    GPU_ISSUED,
    GPU_NOT_ISSUED,
    GPU_HIDDEN, /* those of the former during which another wave issued */
    GPU_FIRST_REASON,
    GPU_MEASURES = GPU_FIRST_REASON + STALL_REASONS,
};

struct gpu_sums {
    double of[GPU_MEASURES];
};

struct stall_reason {
    const char *code;  /* hpcrun's, such as "GMEM" */
    const char *words; /* what is waited for, to follow "waiting for" */
};

extern const struct stall_reason stall_reasons[STALL_REASONS];

struct gpu_costs {
    const struct run *run;
    size_t metric_count;
    uint32_t time;     /* the metric that has the time of all operations */
    uint8_t *measures; /* by metric */
    uint8_t *kinds;    /* by context: of the operation that it is or lies in */
    bool *has_values;  /* by context */
    struct gpu_sums by_kind[GPU_KINDS], total;
    /* hpcrun of 2026 counts every sample of an NVIDIA GPU as issued, and adds the stalls again. */
    bool counts_stalls_twice;
};

/* hpcrun of 2020 has a time for each kind of operation, and none for all. This adds that to a run
 * which lacks it, as a formula. */
bool run_add_gpu_time(struct run *run, struct error *error);

/* Takes the metrics of one group. False if no operation has a cost; free the costs in any case. */
bool gpu_costs_init(struct gpu_costs *costs, const struct run *run, const char *group);
void gpu_costs_free(struct gpu_costs *costs);

/* The measure that the run's row of sums at this position adds to, and how much. */
unsigned gpu_measure_at(const struct gpu_costs *costs, size_t position, double *amount);

/* The sums for each of `row_count` rows. `row_of` is indexed by context. The caller frees them. */
struct gpu_sums *gpu_costs_add_up(const struct gpu_costs *costs, const uint32_t *row_of,
                                  size_t row_count);

static inline double gpu_seconds(const struct gpu_sums *sums) {
    return fmax(sums->of[GPU_ANY_SECONDS], sums->of[GPU_KIND_SECONDS]);
}

/* Of all operations whose kind passes the test. */
double gpu_seconds_of(const struct gpu_costs *costs, bool (*is_wanted)(unsigned kind));

double gpu_bytes(const struct gpu_sums *sums);

/* In bytes a second; NaN if bytes or time are unknown. */
double gpu_rate(const struct gpu_sums *sums);

/* The cycles in which a multiprocessor issued nothing. */
static inline double gpu_stalled(const struct gpu_sums *sums) {
    return sums->of[GPU_NOT_ISSUED] - sums->of[GPU_HIDDEN];
}

/* The cycles that were sampled, each counted once. */
static inline double gpu_sampled(const struct gpu_costs *costs, const struct gpu_sums *sums) {
    return sums->of[costs->counts_stalls_twice ? GPU_ISSUED : GPU_CYCLES];
}

/* The reason with most stalls, or -1 if there are none. */
int gpu_main_reason(const struct gpu_sums *sums);

/* The percentage of a multiprocessor's warps that a kernel can fill, or NaN. */
double gpu_occupancy(const struct gpu_sums *sums);

#endif
