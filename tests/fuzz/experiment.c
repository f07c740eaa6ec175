/* experiment.xml, and perhaps a *.metric-db file, a trace, experiment-1.mdb and experiment.mt. */
#include "databases.h"

#include "format/experiment/read/xml_reader.h"

static void fuzz(struct bytes input) {
    static const char *const companions[] = {"1.a-000000-000-1-2-0.metric-db",
                                             "a-000000-000-1-2-0.hpctrace", "experiment-1.mdb",
                                             "experiment.mt"};
    save("experiment.xml", take_part(&input));
    for (size_t i = 0; i < LENGTH(companions); i++) {
        struct bytes part = take_part(&input);
        unlink(companions[i]);
        if (part.size)
            save(companions[i], part);
    }
    fuzz_database(&experiment_format);
}
