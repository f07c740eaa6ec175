/* The options of hpc-emitdb that hpc-prof takes too. */
#ifndef FORMAT_METADB_METADB_OPTIONS_H
#define FORMAT_METADB_METADB_OPTIONS_H

#include "base/options.h"

struct metadb_options {
    const char *directory; /* created if need be */
    const char *title;     /* or NULL for the stream's */
    unsigned statistics;   /* bits of format/metadb/value_columns.h */
    bool leaves_out_sources;
    bool writes_traces;
    unsigned jobs;
};

extern struct metadb_options emitdb_options;
extern struct flag_set emitdb_flags;

#endif
