/* The options of hpc-emitdb that hpc-prof takes too. */
#ifndef DATABASE_METADB_OPTIONS_H
#define DATABASE_METADB_OPTIONS_H

#include "stream/shards.h"

struct metadb_options {
    struct flag_set flags;
    struct partial_options partial;
    struct string_list statistics_lists; /* as given */
    const char *directory;               /* created if need be */
    const char *title;                   /* or NULL for the stream's */
    unsigned statistics;                 /* bits of format/metadb/write/value_columns.h */
    bool leaves_out_sources;
    bool writes_traces;
    unsigned jobs;
};

void metadb_options_init(struct metadb_options *options);

#endif
