/* meta.db: the title, the metrics, and the tree with its functions, files and modules. */
#ifndef FORMAT_METADB_WRITE_META_H
#define FORMAT_METADB_WRITE_META_H

#include "base/output.h"
#include "base/string_list.h"
#include "format/metadb/write/tree.h"
#include "format/metadb/write/value_columns.h"

struct metadb_contents {
    const char *title, *description; /* valid text */
    const struct db_tree *db_tree;   /* finished */
    const struct db_columns *columns;
    const char *sources_directory;       /* the database to copy source files into, or NULL */
    const struct string_list *databases; /* that the stream was read from */
};

/* Writes the whole file, which the caller then commits. */
bool metadb_write(struct output *output, const struct metadb_contents *contents,
                  struct error *error);

#endif
