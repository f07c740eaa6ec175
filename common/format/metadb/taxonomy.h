/* metrics/default.yaml, which tells a viewer what columns to offer and how to compute them from the
 * summary. Formula metrics exist only here. */
#ifndef FORMAT_METADB_TAXONOMY_H
#define FORMAT_METADB_TAXONOMY_H

#include "format/metadb/columns.h"

/* Appends the document. Fails on a formula that names an unknown metric. */
bool taxonomy_add(struct buffer *yaml, const struct db_columns *columns, struct error *error);

#endif
