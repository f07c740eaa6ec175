/* Finds costly loops that have vector code, and yet spend their time on scalar arithmetic. A
 * compiler reports them as vectorised. A loop without vector code is no finding. */
#ifndef ANALYSIS_DIAGNOSIS_SCALAR_LOOPS_H
#define ANALYSIS_DIAGNOSIS_SCALAR_LOOPS_H

#include "analysis/diagnosis/finding.h"

finder find_scalar_loops;

#endif
