/* Finds what is wrong with the measurement or the machine, and not with the program. */
#ifndef ANALYSIS_DIAGNOSIS_SETUP_H
#define ANALYSIS_DIAGNOSIS_SETUP_H

#include "analysis/diagnosis/inquiry.h"

/* Instrumentation that costs too much, cut call paths, and an interpreter without its frames. */
void find_flaws_of_measurement(const struct inquiry *inquiry, struct findings *findings);

/* The last two of those for cycles, which perf samples by default, and which are no time. */
finder find_gaps_in_cycles;

/* `waiting` is the time in MPI that no code explains. Returns whether the run had too few cores;
 * its waiting then says nothing about the program. */
bool find_lack_of_cores(const struct inquiry *inquiry, double waiting, struct findings *findings);

/* For CPU time with traces. `explained` is the waiting of threads that the traces account for. */
void find_time_off_cpu(const struct inquiry *inquiry, double explained, struct findings *findings);

#endif
