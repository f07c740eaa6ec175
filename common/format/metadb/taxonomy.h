/* metrics/default.yaml, which tells a viewer what columns to offer and how to compute them from the
 * summary. Formula metrics exist only here. */
#ifndef FORMAT_METADB_TAXONOMY_H
#define FORMAT_METADB_TAXONOMY_H

#include "base/string_list.h"
#include "format/metadb/write/value_columns.h"

#define TAXONOMY_FILE "metrics/default.yaml"

/* A key of our own, for a column whose metric has another name in meta.db; see struct db_metric. */
#define TAXONOMY_STORED_NAME "stored as"

/* Appends the document. Fails on a formula that names an unknown metric. */
bool taxonomy_add(struct buffer *yaml, const struct db_columns *columns,
                  struct string_list *warnings, struct error *error);

#endif
