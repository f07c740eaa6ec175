/* Finds where a run's GPUs lose time. hpc-methods(7) states the rules. */
#ifndef ANALYSIS_GPU_GPU_FINDINGS_H
#define ANALYSIS_GPU_GPU_FINDINGS_H

#include "analysis/diagnosis/finding.h"

finder find_gpu_losses;

#endif
