/* Kokkos, RAJA, PyTorch and the like run all their work through a few templates of kernels. What
 * such a kernel does is told only by a word deep within its template arguments. */
#ifndef ANALYSIS_GPU_KERNEL_INSTANCES_H
#define ANALYSIS_GPU_KERNEL_INSTANCES_H

#include "analysis/gpu/gpu_rows.h"

/* Sets each place's `instance` to the word that the fewest kernels of the same template have, such
 * as "advect" in "forall<advect(int)::{lambda(int)#1}>". The rows' view owns the words. */
void gpu_name_instances(struct gpu_rows *rows);

#endif
