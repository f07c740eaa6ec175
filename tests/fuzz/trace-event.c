/* Trace Event JSON. */
#include "tracers.h"

#include "format/trace_event/trace_event.h"

static void fuzz(struct bytes input) {
    fuzz_tracer(&trace_event_format, input, NULL);
}
