/* The rules by which an overview says what is wrong with a run. hpc-report(1) states them. */
#ifndef ANALYSIS_DIAGNOSIS_FINDINGS_H
#define ANALYSIS_DIAGNOSIS_FINDINGS_H

#include "analysis/diagnosis/overview.h"

/* Lists the findings of an overview that has all else. */
bool findings_list(struct overview *overview, struct metric_costs *costs, struct error *error);

/* Appends "1.25 s", with at least three digits that count. */
void buffer_add_seconds(struct buffer *text, double seconds);

#endif
