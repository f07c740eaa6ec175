/* The tables about GPUs. answer_gpu(), of analysis/answer.h, is here too. */
#ifndef ANALYSIS_GPU_GPU_TABLES_H
#define ANALYSIS_GPU_GPU_TABLES_H

#include "analysis/gpu/gpu_summary.h"
#include "analysis/query.h"

/* Adds count, mean time and rate to the text table of a result of VIEW_CALL. */
void gpu_add_columns(struct table *table, const struct gpu_summary *summary,
                     const struct result *operations);

/* Gives the kernels of such a result the callers that the summary has found. */
void gpu_name_callers(const struct gpu_summary *summary, struct result *operations);

#endif
