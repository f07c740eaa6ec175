/* cct.db: each context's costs by metric and thread. A zeroed struct is empty; it owns its parts.
 */
#ifndef FORMAT_METADB_CCTDB_H
#define FORMAT_METADB_CCTDB_H

#include "format/metadb/profiledb.h"
#include "format/metadb/transpose.h"

/* Appends a block for each context of the slab. With all threads' costs at hand, this is also
 * where the summary is made: in the order of the threads, and with no table. */
void cctdb_encode(const struct slab *slab, const struct db_columns *columns,
                  struct sparse_blocks *blocks, struct summary_piece *summary);

struct cctdb {
    struct sparse_file file;
    struct buffer head, records;
    uint64_t contexts; /* that have been written */
};

bool cctdb_open(struct cctdb *db, struct staging *staging, uint32_t id_count, struct error *error);
bool cctdb_write(struct cctdb *db, const struct sparse_blocks *blocks, struct error *error);
bool cctdb_finish(struct cctdb *db, struct error *error);

void cctdb_free(struct cctdb *db);

#endif
