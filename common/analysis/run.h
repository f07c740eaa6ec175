/* A run: an overlaid stream read to its end, with each context's own cost summed over all profiles.
 * Questions are answered afterwards, when the tree and the metrics are final. A run lasts as long
 * as the process, and must not move. */
#ifndef ANALYSIS_RUN_H
#define ANALYSIS_RUN_H

#include "base/options.h"
#include "cct/spooled_values.h"
#include "stream/dataset.h"

/* What is remembered of a profile. */
struct run_thread {
    const char *run;
    uint32_t rank, thread;
    uint64_t pid;
    const char *host, *program;
    bool is_idle;
    size_t first_metric, metric_count; /* in the run's metric_lists */
    struct spooled_values values;      /* if they are kept */
};

enum run_needs {
    RUN_NEEDS_SUMS,    /* any stream will do */
    RUN_NEEDS_THREADS, /* refuses a stream whose profiles were dropped */
    RUN_WANTS_VALUES,  /* keeps each profile's values, if there are profiles */
    RUN_NEEDS_VALUES,
};

enum run_share {
    RUN_BUSY,
    RUN_IDLE,
    RUN_SHARES,
};

struct run {
    struct dataset dataset;
    struct accumulator_table sums[RUN_SHARES]; /* by context */
    ARRAY(double) totals;                      /* by metric */
    ARRAY(struct run_thread) threads;
    ARRAY(uint32_t) metric_lists;
    struct names texts;
    bool keeps_values;
    struct spool spool;
};

bool run_read(struct run *run, struct operands paths, enum run_needs needs, struct error *error);

static inline bool run_has_profiles(const struct run *run) {
    return !(run->dataset.stages & STAGE_DROP_PROFILES);
}

/* These take the metrics for which `wanted`, indexed by metric, is true. The last two append. */
bool run_thread_measures(const struct run *run, const struct run_thread *thread,
                         const bool *wanted);
void run_add_sums(const struct run *run, enum run_share share, const bool *wanted,
                  struct profile *profile);
bool run_add_values(const struct run *run, const struct run_thread *thread, const bool *wanted,
                    struct profile *profile, struct error *error);

#endif
