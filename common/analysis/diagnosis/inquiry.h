/* What the finders of lost time share: a run's threads and their times, in seconds of a typical
 * thread, so that each figure compares with the elapsed time. It borrows the evidence and owns its
 * arrays. */
#ifndef ANALYSIS_DIAGNOSIS_INQUIRY_H
#define ANALYSIS_DIAGNOSIS_INQUIRY_H

#include "analysis/diagnosis/finding.h"
#include "analysis/time_kinds.h"

/* Every MPI program takes a moment to start, which is no flaw. */
static const double START_UP_SECONDS = 2;

struct inquiry {
    const struct evidence *evidence;
    const struct run *run;
    const struct cct *tree;
    uint32_t metric;
    double unit;   /* the seconds in one of its units */
    double period; /* the seconds that a sample stands for; 0 if times are exact */

    /* Of each run. There are none if threads cannot be compared: in sums, or in a build. */
    ARRAY(struct teams) runs;
    size_t team_count, thread_count; /* in all of them */

    double whole;           /* the elapsed time, or what stands in for it */
    const char *whole_name; /* "the run" */
    double least;           /* the seconds that are worth a finding */

    struct context_time *kinds;
    /* By context: the mean over the teams. Serial code counts whole, and the rest as the mean over
     * a team's threads. Without teams, the sum over all threads. */
    double *typical;
    double *inclusive; /* the same with all that lies below */
    /* By context: the first frame of own code that the same functions lead to, or 0. Calls from
     * several lines, or from copies of an unrolled loop, then count together. */
    uint32_t *paths;
    double of_kind[TIME_KINDS];
};

/* Whether the run has enough of its threads' time to be judged. */
bool inquiry_is_possible(const struct evidence *evidence);

/* Free the inquiry also after a failure. */
bool inquiry_init(struct inquiry *inquiry, const struct evidence *evidence, struct error *error);
void inquiry_free(struct inquiry *inquiry);

/* Replaces the profile's values by the thread's time, in seconds. */
bool inquiry_load(const struct inquiry *inquiry, const struct run_thread *thread,
                  struct profile *profile, struct error *error);

/* Without its start-up. */
static inline double inquiry_time_in_mpi(const struct inquiry *inquiry) {
    return inquiry->of_kind[TIME_COLLECTIVE] + inquiry->of_kind[TIME_MESSAGE];
}

static inline bool inquiry_has_openmp(const struct inquiry *inquiry) {
    return !isnan(inquiry->evidence->efficiency->factors[FACTOR_OPENMP_SERIAL]);
}

/* The name of the function that a context lies in. */
const char *inquiry_name(const struct inquiry *inquiry, uint32_t context);

/* Appends "1.25 s (31% of the run)". */
void inquiry_add_stake(const struct inquiry *inquiry, struct buffer *text, double seconds);

/* Adds the finding, with its percentage and the text, which it frees. A finding about a function
 * that another has named stays only if it is the weightier. */
void inquiry_report(const struct inquiry *inquiry, struct findings *findings,
                    struct finding finding, struct buffer *text);

#endif
