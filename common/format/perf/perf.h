/* Call stacks as text: the output of `perf script`, and the folded stacks of flame graphs. */
#ifndef FORMAT_PERF_PERF_H
#define FORMAT_PERF_PERF_H

#include "format/input_format.h"

extern const struct input_format perf_script_format, folded_format;

#endif
