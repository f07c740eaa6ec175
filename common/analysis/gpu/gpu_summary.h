/* All that is known about a run's GPUs, as figures and sentences. The first screen, --gpu and the
 * findings are made of it. A summary borrows the run, owns the rest, and must not move. */
#ifndef ANALYSIS_GPU_GPU_SUMMARY_H
#define ANALYSIS_GPU_GPU_SUMMARY_H

#include "analysis/diagnosis/efficiency.h"
#include "analysis/gpu/gpu_rows.h"
#include "analysis/table.h"
#include "base/string_list.h"

/* POP's, in percent; NaN without traces. Kernels of communication are not useful. */
struct device_efficiency {
    double device;        /* mean useful time over elapsed time: the product of the next three */
    double load_balance;  /* mean over greatest useful time */
    double transfer;      /* greatest useful time over greatest busy time */
    double orchestration; /* greatest busy time over elapsed time */
};

struct gpu_summary {
    bool exists; /* if not, the run has no GPU, and all else is zero */
    struct gpu_costs costs;
    struct gpu_devices devices;
    struct gpu_rows operations, loops, idleness;
    struct gpu_rows lines; /* empty until a caller lists them */
    struct device_efficiency efficiency;

    /* In seconds, or NaN. */
    double elapsed; /* of a run; with several, the mean. Unknown if the devices are */
    double host;    /* in the runtime's calls, or else in recorded waits */

    double offload; /* the percentage of the host's time outside those calls, or NaN */
    bool is_sampled;
    char *trace_failure; /* why the traces could not be read, or NULL */
};

/* `host` is the run's efficiency. `group` chooses among the groups of metrics. */
void gpu_summary_make(struct gpu_summary *summary, const struct run *run, const char *group,
                      const struct efficiency *host, unsigned jobs);
void gpu_summary_free(struct gpu_summary *summary);

/* Adds what the first screen says, or else all there is to say, without full stops. */
void gpu_summary_add_sentences(const struct gpu_summary *summary, bool is_brief,
                               struct string_list *sentences);

/* The time of all operations but the host's waits. Free the costs also after a failure. */
bool gpu_work_costs_init(struct metric_costs *costs, const struct gpu_summary *summary,
                         struct error *error);

/* Whether a metric is the time of operations, and so has no cost in the host's code. */
static inline bool gpu_times_operations(const struct gpu_summary *summary, uint32_t metric) {
    const struct gpu_costs *costs = &summary->costs;
    return summary->exists && metric < costs->metric_count &&
           (metric == costs->time || costs->measures[metric] == GPU_KIND_SECONDS);
}

/* Parts of sentences. */
void buffer_add_share(struct buffer *text, double percent); /* "76%", but "0.15%" */
void buffer_add_rate(struct buffer *text, double bytes_a_second);

/* Appends "an earlier result 70%, global memory 5%": the main reasons, as shares of the samples. */
void buffer_add_reasons(struct buffer *text, const struct gpu_costs *costs,
                        const struct gpu_sums *sums);

#endif
