/* An OTF2 archive of up to four locations: the anchor, the global definitions, and then the
 * definitions and the events of each location. */
#include "databases.h"

#include "format/otf2/otf2.h"

#include <sys/stat.h>

/* libotf2 does not free all that it has when it gives up on a file. */
const char *__lsan_default_suppressions(void);  // NOLINT(bugprone-reserved-identifier)
const char *__lsan_default_suppressions(void) { // NOLINT(bugprone-reserved-identifier)
    return "leak:libopen-trace-format2\nleak:libotf2\n";
}

static void fuzz(struct bytes input) {
    static const char *const paths[] = {
        SCOREP_ANCHOR_NAME, "traces.def",   "traces/0.def", "traces/0.evt", "traces/1.def",
        "traces/1.evt",     "traces/2.def", "traces/2.evt", "traces/3.def", "traces/3.evt",
    };
    otf2_format.recognizes(input);
    mkdir("traces", 0700);
    for (size_t i = 0; i < LENGTH(paths); i++)
        save(paths[i], take_part(&input));
    fuzz_database(&otf2_format);
}
