/* What a metric measures, and in which unit. Profiles say this only through the metric's name, and
 * this is the one place that interprets names. */
#ifndef METRIC_UNIT_H
#define METRIC_UNIT_H

#include <stdbool.h>
#include <stddef.h>

/* The values are stored in streams. */
enum quantity {
    QUANTITY_COUNT,
    QUANTITY_CALLS, /* a count of calls, as TAU's CALLS, or of returns, as RETCNT */
    QUANTITY_BYTES,
    QUANTITY_WALL_TIME,  /* all the time that passed for a thread, running or not */
    QUANTITY_CPU_TIME,   /* the time for which a thread ran */
    QUANTITY_OTHER_TIME, /* any other duration, such as that of GPU kernels */
    QUANTITIES,
};

extern const char *const quantity_names[QUANTITIES];

static inline bool quantity_is_time(enum quantity quantity) {
    return quantity >= QUANTITY_WALL_TIME;
}

static inline bool quantity_is_clock(enum quantity quantity) {
    return quantity == QUANTITY_WALL_TIME || quantity == QUANTITY_CPU_TIME;
}

struct metric_unit {
    enum quantity quantity;
    const char *symbol; /* "s", "ms", "us", "ns", "B", or "" for a count; a literal */
    double seconds;     /* in one unit of a time, such as 1e-6; otherwise 0 */
};

/* `name` is without a group's prefix. A formula's name may mention what it is computed from, so
 * only a unit at its end counts. */
struct metric_unit metric_unit_of_name(const char *name, bool is_formula);

/* cpu-clock and task-clock, which count nanoseconds. */
bool metric_is_kernel_clock(const char *name);

/* hpcrun's RETCNT, whose counts belong to the function that returned. */
bool metric_counts_returns(const char *name);

/* Before a metric's name, for the inclusive costs that a profile without call paths states. */
#define STATED_INCLUSIVE "STATED INCLUSIVE "

/* TIME, CPU_TIME, LINUX_TIMERS and their like, which TAU writes in microseconds. */
bool metric_is_tau_timer(const char *name);

/* What a metric tells about the calls within GPU kernels. */
enum gpu_use {
    GPU_USE_NONE,
    GPU_USE_SAMPLES, /* how often an instruction was sampled */
    GPU_USE_LAUNCHES,
    GPU_USE_SAMPLED_LAUNCHES,
};

enum gpu_use metric_gpu_use(const char *name);

/* GPUOP, the time of a GPU's operations of all kinds. */
bool metric_is_gpu_time(const char *name);

/* What may follow the stem of a time, in the usual spelling; NULL ends the list. */
extern const char *const metric_time_suffixes[];

enum sampling_kind {
    SAMPLING_NONE,    /* as far as the name tells */
    SAMPLING_COUNTED, /* its values are numbers of samples */
    SAMPLING_SCALED,  /* each sample stands for some time, or for many events */
};

enum sampling_kind metric_sampling_of_name(const char *name);

/* The length of the name without its unit: 7 for "CPUTIME (sec)". */
size_t metric_stem_length(const char *name);

/* The name with its unit in the usual spelling, "CPUTIME (sec)" for "CPUTIME (s)", which the caller
 * frees; NULL if it is spelled so already. */
char *metric_usual_spelling(const char *name);

#endif
