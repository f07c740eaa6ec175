/* Trace Event JSON, as PyTorch's profiler (Kineto), Chrome and hpc-export write it. */
#ifndef FORMAT_TRACE_EVENT_TRACE_EVENT_H
#define FORMAT_TRACE_EVENT_TRACE_EVENT_H

#include "format/input_format.h"

extern const struct input_format trace_event_format;

#endif
