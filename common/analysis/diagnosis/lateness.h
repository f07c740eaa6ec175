/* Who is waited for, from the best evidence that a run has: matched MPI calls, else its profiles,
 * and its traces for what those leave unexplained. The struct owns its losses. */
#ifndef ANALYSIS_DIAGNOSIS_LATENESS_H
#define ANALYSIS_DIAGNOSIS_LATENESS_H

#include "analysis/diagnosis/imbalance.h"

struct lateness {
    struct imbalance imbalance;
    bool are_ranks_blamed,
        are_threads_blamed; /* the loss comes from the blame, not from profiles */
    bool may_be_lock;       /* no name says that the threads wait at barriers */
    double doubtful;        /* their blame that is left out for that reason */
    struct loss holders;    /* of locks, as far as traces show them */
    double all_in_mpi;      /* likewise, the time in which no rank works */
    bool is_exact;          /* MPI calls were matched */
};

/* From the profiles. Free it also after a failure. */
bool lateness_find(struct lateness *lateness, const struct inquiry *inquiry, struct error *error);
void lateness_consult_traces(struct lateness *lateness, const struct inquiry *inquiry);
void lateness_free(struct lateness *lateness);

/* The time in MPI, and that at barriers and between regions, that no code answers for. */
double lateness_left_in_mpi(const struct lateness *lateness, const struct inquiry *inquiry);
double lateness_left_idle(const struct lateness *lateness, const struct inquiry *inquiry);

/* Appends " (late sender)", or the kinds of wait that have most of what a cause is blamed for. A
 * cause without a frame stands for all waiting. False unless matched calls explain the waiting. */
bool lateness_add_wait_states(const struct inquiry *inquiry, const struct found_cause *cause,
                              struct buffer *text);

#endif
