/* Profiles of versions 02.00 to 03.10. */
#include "profiles.h"

#include "format/hpcrun/hpcrun.h"

static void fuzz(struct bytes input) {
    fuzz_profiles(&hpcrun_format, input);
}
