/* Folded stacks. */
#include "profiles.h"

#include "format/perf/perf.h"

static void fuzz(struct bytes input) {
    fuzz_profiles(&folded_format, input);
}
