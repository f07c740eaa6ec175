/* cct.db: each context's costs by metric and thread. A zeroed struct is empty; it owns its parts.
 */
#ifndef FORMAT_METADB_WRITE_CCTDB_H
#define FORMAT_METADB_WRITE_CCTDB_H

#include "format/metadb/write/profiledb.h"
#include "format/metadb/write/transpose.h"

/* Appends a block for each context of the slab. With all threads' costs at hand, this is also
 * where the summary is made: in the order of the threads, and with no table. */
void cctdb_encode(const struct slab *slab, const struct db_columns *columns,
                  struct sparse_blocks *blocks, struct summary_piece *summary);

/* What some threads add to the block of one context, of at most eight consecutive metrics. */
struct cctdb_share {
    uint32_t context, first_metric;
    uint32_t groups; /* a bit for each metric and scope that has values */
    uint32_t values;
};

struct cctdb_shares {
    struct cctdb_share *items;
    size_t count, capacity;
};

/* Appends the shares of the slab's threads. */
void cctdb_list_shares(const struct slab *slab, const struct db_columns *columns,
                       struct cctdb_shares *shares);

/* What cctdb_encode() will make of all threads together. Extend `counts` to the number of ids. */
struct cctdb_sizes {
    struct sparse_count_list counts; /* by context id */
    struct id_map groups;            /* those seen so far, by context and first metric */
};

/* False if a context is not among the ids. */
bool cctdb_sizes_add(struct cctdb_sizes *sizes, const struct cctdb_shares *shares);
void cctdb_sizes_free(struct cctdb_sizes *sizes);

struct cctdb {
    struct sparse_file file;
    struct buffer head, records;
    uint64_t contexts; /* that have been placed */
};

void cctdb_init(struct cctdb *db, uint32_t id_count, struct output *output,
                struct workers *workers);

/* The first leaves room for the blocks of the next contexts, for others to write. */
bool cctdb_place(struct cctdb *db, const struct sparse_count_list *contexts, struct error *error);
bool cctdb_write(struct cctdb *db, const struct sparse_blocks *contexts, struct error *error);

bool cctdb_finish(struct cctdb *db, struct error *error);

void cctdb_free(struct cctdb *db);

#endif
