/* The part of hpc-prof's pipeline that writes the database: hpc-trace-rewrite and hpc-emitxml, or
 * hpc-emitdb. */
#ifndef DRIVER_EMITTER_H
#define DRIVER_EMITTER_H

#include "database/metadb_options.h"
#include "driver/load.h"
#include "format/experiment/write/experiment.h"

/* In the order of "xml|metadb". */
enum emitter_format {
    EMITTER_XML,
    EMITTER_METADB,
    EMITTER_UNCHOSEN,
};

/* It must not move once its options have been initialized. */
struct emitter {
    enum emitter_format format;
    bool has_traces;
    struct experiment_options xml;
    struct metadb_options metadb; /* with --partial for both */
};

/* Chooses, if the user has not, the format of the first profile's generation. Gives the exit
 * status. */
int emitter_choose(struct emitter *emitter, const struct load_plan *plan);

/* Checks the emitter's options, and tells the plan what stream it needs. `metric_db` is the value
 * of hpcprof's --metric-db, or NULL. Fails for bad usage. */
bool emitter_prepare(struct emitter *emitter, const char *metric_db, struct load_plan *plan,
                     struct error *error);

void emitter_add_commands(struct emitter *emitter, const struct load_plan *plan,
                          const char *directory, struct pipeline *pipeline);

#endif
