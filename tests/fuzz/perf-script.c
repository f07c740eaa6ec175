/* The output of perf script. */
#include "profiles.h"

#include "format/perf/perf.h"

static void fuzz(struct bytes input) {
    fuzz_profiles(&perf_script_format, input);
}
