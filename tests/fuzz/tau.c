/* TAU's profiles. The first two parts are the tables that lie beside them. */
#include "profiles.h"

#include "format/tau/tau.h"

static void place_table(const char *path, struct bytes contents) {
    if (contents.size)
        save(path, contents);
    else
        unlink(path);
}

static void fuzz(struct bytes input) {
    place_table("profile.ftab", take_part(&input));
    place_table("profile.ctab", take_part(&input));
    fuzz_profiles(&tau_format, input);
}
