/* The SQLite export of Nsight Systems. */
#include "tracers.h"

#include "format/nsys/nsys.h"

static void fuzz(struct bytes input) {
    fuzz_tracer(&nsys_format, input, "report.sqlite");
}
