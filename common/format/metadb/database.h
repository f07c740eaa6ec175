/* Writes the database of HPCToolkit 2022.10 and later from a stream: everything but trace.db.
 * meta.db appears last, so a failure leaves nothing that looks complete. */
#ifndef FORMAT_METADB_DATABASE_H
#define FORMAT_METADB_DATABASE_H

#include "stream/reader.h"

struct database_options {
    const char *directory; /* created if need be */
    const char *title;     /* or NULL for the stream's */
    unsigned statistics;   /* bits of format/metadb/columns.h */
    bool leaves_out_sources;
    unsigned jobs;
};

/* Reads the rest of the stream, which must be merged and overlaid, into the reader's dataset. */
bool database_write(struct stream_reader *reader, struct dataset *dataset,
                    const struct database_options *options, struct error *error);

#endif
