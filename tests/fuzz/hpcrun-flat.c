/* The profiles of hpcrun-flat. */
#include "profiles.h"

#include "format/hpcrun/hpcrun.h"

static void fuzz(struct bytes input) {
    fuzz_profiles(&hpcrun_flat_format, input);
}
