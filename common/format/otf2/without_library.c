#include "format/otf2/otf2_archive.h"

bool otf2_archive_read(struct event_trace *trace, const char *anchor, struct error *error) {
    (void)trace;
    return fail(error,
                "%s: this is an OTF2 trace, and hpc-read was built without libotf2; install that "
                "(on Debian, libopen-trace-format2-dev) and build again, or use the static tarball",
                anchor);
}
