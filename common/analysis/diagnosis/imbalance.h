/* Compares the profiles of ranks, and of the threads of each, to find the code in which the late
 * ones spend the time that the others wait. It needs no traces, and holds for steps of any length.
 * It cannot see ranks that are late in turns at one place. */
#ifndef ANALYSIS_DIAGNOSIS_IMBALANCE_H
#define ANALYSIS_DIAGNOSIS_IMBALANCE_H

#include "analysis/diagnosis/causes.h"

struct imbalance {
    struct loss ranks, threads;
    struct loss serial; /* what only a team's leader does, while its threads have no work */
    double waiting;     /* that some ranks do more in MPI than others, explained or not */
};

/* Free it also after a failure. */
bool imbalance_find(struct imbalance *imbalance, const struct inquiry *inquiry,
                    struct error *error);
void imbalance_free(struct imbalance *imbalance);

#endif
