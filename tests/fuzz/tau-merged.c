/* TAU's merged format. */
#include "profiles.h"

#include "format/tau/tau.h"

static void fuzz(struct bytes input) {
    fuzz_profiles(&tau_merged_format, input);
}
