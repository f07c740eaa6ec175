/* Elapsed time, and the efficiencies as the POP centre of excellence defines them. Useful time is a
 * working thread's time outside MPI, OpenMP and waiting. With several runs, each figure is the mean
 * of theirs. A figure that cannot be known is NaN. The struct borrows from the run. */
#ifndef ANALYSIS_DIAGNOSIS_EFFICIENCY_H
#define ANALYSIS_DIAGNOSIS_EFFICIENCY_H

#include "analysis/diagnosis/teams.h"
#include "analysis/metric_costs.h"
#include "metric/wait_metrics.h"

/* Parallel efficiency is the product of those that apply; hpc-methods(7) defines them. */
enum factor {
    FACTOR_ON_CPU,
    FACTOR_MPI_BALANCE,
    FACTOR_MPI_COMMUNICATION,
    FACTOR_NOT_WAITING,
    FACTOR_OPENMP_SERIAL,
    FACTOR_OPENMP_REGION,
    FACTOR_THREAD_BALANCE, /* of threads that are not OpenMP's */
    FACTORS,
};

extern const struct factor_name {
    const char *key, *title;  /* in JSON, and in a table */
    const char *model, *word; /* in a product: "MPI" and "balance" */
} factor_names[FACTORS];

/* Whether a factor applies, and does not round to 100 percent. */
static inline bool factor_loses(double percent) {
    return percent < 99.5;
}

struct efficiency {
    uint32_t metric; /* the time that the figures come from, or NO_METRIC */
    size_t threads;  /* the working ones that measure it, in all runs */

    /* In seconds. Elapsed time is the longest thread's wall-clock time, or else what the traces
     * span. */
    double elapsed, mean_useful, greatest_useful;
    double longest; /* the greatest total of a thread, which in CPU time can be far less */
    bool is_elapsed_from_traces;

    /* In percent. */
    double load_balance;    /* mean over greatest useful time */
    double communication;   /* greatest useful time over elapsed time */
    double parallel;        /* their product */
    double parallel_on_cpu; /* mean useful time over `longest` */
    double factors[FACTORS];
    /* What each factor takes of the elapsed time, or if that is unknown, of `longest`. */
    double losses[FACTORS];
    /* Two parts of the loss in MPI communication, as far as traces prove them: ranks are late in
     * turns, and all are in MPI at once. */
    double turns_loss, transfer_loss;
    /* From the replay of a trace's MPI calls, which leaves out start-up. */
    double serialisation, transfer;
    double replay[REPLAY_FIGURES]; /* in seconds */

    /* False for one thread, for threads that ran one after another, and for the processes of
     * several programs outside MPI, as in a build: the percentages then say nothing. */
    bool is_parallel;
    const struct run_thread *busiest; /* the one with most useful time, or NULL */
};

/* Uses a wall-clock metric if the run has one, or else a CPU time. `preferred`, which may be
 * NO_METRIC, decides between equals. Any run will do: none of its values need to be kept. */
struct efficiency efficiency_of(const struct run *run, uint32_t preferred);

/* Sets the losses that need traces, if there are any. The run must keep them. */
bool efficiency_split_communication(struct efficiency *efficiency, const struct run *run,
                                    unsigned jobs, struct error *error);

/* Appends " = MPI balance 96% x communication 21% x OpenMP region 42%", with those factors that
 * lose anything. */
void efficiency_add_factors(const struct efficiency *efficiency, struct buffer *line);

#endif
