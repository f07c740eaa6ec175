/* Asks every finder what is wrong with a run. hpc-methods(7) states the rules. */
#ifndef ANALYSIS_DIAGNOSIS_FINDINGS_H
#define ANALYSIS_DIAGNOSIS_FINDINGS_H

#include "analysis/diagnosis/finding.h"

enum {
    MOST_FINDINGS = 3
};

/* Fills an empty list with the weightiest findings, in order. Free it also after a failure. */
bool findings_list(struct findings *findings, const struct evidence *evidence, struct error *error);

#endif
