/* Call stacks as text: the output of `perf script`, and the folded stacks of flame graphs. */
#ifndef FORMAT_PERF_PERF_H
#define FORMAT_PERF_PERF_H

#include "format/input_format.h"

/* Whether a line of its output, or of its standard error, says that perf lost samples. */
bool perf_tells_of_loss(struct bytes line);
#define PERF_LOSS_WARNING "perf lost samples while it recorded, so some cost is missing"

extern const struct input_format perf_script_format, folded_format;

#endif
