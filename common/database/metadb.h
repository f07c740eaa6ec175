/* Writes the database of HPCToolkit 2022.10 and later from a stream.
 * meta.db appears last, so a failure leaves nothing that looks complete. */
#ifndef DATABASE_METADB_H
#define DATABASE_METADB_H

#include "database/metadb_options.h"
#include "stream/reader.h"

/* Reads the rest of the stream, which must be merged and overlaid, into the reader's dataset.
 * The dataset's tree is then freed, to make room for the values. */
bool metadb_emit(struct stream_reader *reader, struct dataset *dataset,
                 const struct metadb_options *options, struct error *error);

#endif
