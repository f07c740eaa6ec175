/* Finds where the threads of a run lose time. */
#ifndef ANALYSIS_DIAGNOSIS_LOSSES_H
#define ANALYSIS_DIAGNOSIS_LOSSES_H

#include "analysis/diagnosis/finding.h"

finder find_losses;

#endif
