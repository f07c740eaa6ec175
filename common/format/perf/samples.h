/* Adds up perf's samples: each thread becomes a profile, and each event a metric. Private to its
 * codec. Zeroed but for `decoded`, which it borrows, it is ready. */
#ifndef FORMAT_PERF_SAMPLES_H
#define FORMAT_PERF_SAMPLES_H

#include "base/id_map.h"
#include "format/decoded.h"
#include "format/perf/heading.h"

struct perf_thread {
    struct bytes command; /* the last, since exec changes it */
    uint64_t samples;
    uint32_t pid, tid, rank;
    unsigned signs; /* of enum perf_sign */
};

struct perf_samples {
    struct decoded *decoded;
    struct names events;
    struct id_map event_numbers, thread_numbers, series_numbers, value_numbers;
    ARRAY(uint32_t) metrics;           /* by the number of the event, less one */
    ARRAY(struct perf_thread) threads; /* in the order of the profiles */
    ARRAY(struct perf_series) series;
    bool has_pids;
    struct perf_heading last; /* the next sample is mostly of the same series */
    uint32_t last_series;     /* its number, or 0 */
};

bool perf_samples_add(struct perf_samples *samples, const struct perf_heading *heading,
                      uint32_t context, unsigned signs, struct error *error);

/* Gives the profiles their identities, and sorts them. */
void perf_samples_finish(struct perf_samples *samples, struct bytes host);
void perf_samples_free(struct perf_samples *samples);

/* ranks.c: sets each thread's rank. */
void perf_assign_ranks(struct perf_samples *samples);

#endif
