/* The names that PyTorch gives to its profiler's events and to its NVTX ranges. */
#ifndef FORMAT_PYTORCH_NAMES_H
#define FORMAT_PYTORCH_NAMES_H

#include "format/interval_log.h"

#define PYTHON_MODULE "python" /* of a built-in function */

/* Each gives the scope for a name, without the serial numbers and addresses that would make every
 * call a function of its own. What PyTorch itself names lies in the module "libtorch", and so is
 * not taken for the user's code. */
uint32_t scope_of_range(struct interval_log *log, struct bytes name);
uint32_t scope_of_operator(struct interval_log *log, struct bytes name);

/* "model.py(40): forward", "<built-in function len>" or "nn.Module: Linear_0". */
uint32_t scope_of_python_frame(struct interval_log *log, struct bytes name);

#endif
