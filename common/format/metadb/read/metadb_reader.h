/* Reads the database of HPCToolkit 2022.10 and later: meta.db, profile.db, and where they exist,
 * trace.db and metrics/default.yaml. */
#ifndef FORMAT_METADB_READ_METADB_READER_H
#define FORMAT_METADB_READ_METADB_READER_H

#include "format/input_format.h"

extern const struct input_format metadb_format;

#endif
