/* profile.db: each thread's costs by context and metric, and their summary. Zeroed structs are
 * empty; each owns its parts. */
#ifndef FORMAT_METADB_WRITE_PROFILEDB_H
#define FORMAT_METADB_WRITE_PROFILEDB_H

#include "base/buffer.h"
#include "base/id_map.h"
#include "cct/profile.h"
#include "format/metadb/write/sparse_block.h"
#include "format/metadb/write/value_columns.h"

/* The identifier tuples of profile.db, with logical ids given in order of first sight. A sum of
 * threads is SUMMARY with their number, or 0 if that is unknown. A zeroed table is empty; it owns
 * its parts. */
struct db_tuples {
    struct buffer section;
    ARRAY(size_t) offsets; /* in the section, by profile */
    struct id_map numbers; /* logical id + 1, by the hash of a series and a physical id */
    struct id_map counts;  /* of the logical ids in a series */
};

bool db_tuples_add(struct db_tuples *tuples, const struct profile *profile, struct error *error);
void db_tuples_free(struct db_tuples *tuples);

/* Replaces the blocks by those of the batch's threads. */
void profiledb_encode(const struct cost_batch *batch, const struct db_columns *columns,
                      struct sparse_blocks *blocks);

typedef bool db_threads_visitor(const struct sparse_blocks *threads, void *argument,
                                struct error *error);

/* The same for a batch of one thread, in little memory. Only the last slice has the counts. */
bool profiledb_encode_in_slices(const struct cost_batch *batch, const struct db_columns *columns,
                                db_threads_visitor *visit, void *argument, struct error *error);

struct summary_context {
    uint32_t id;
    size_t first_value;
};

/* The summary of some consecutive contexts. */
struct summary_piece {
    struct buffer values;
    ARRAY(struct summary_context) contexts;
};

/* Takes contexts and, within them, metrics in rising order. */
void summary_piece_add(struct summary_piece *piece, const struct db_columns *columns,
                       uint32_t context, uint32_t metric,
                       const struct accumulator costs[DB_SCOPES]);
void summary_piece_clear(struct summary_piece *piece);
void summary_piece_free(struct summary_piece *piece);

struct profiledb {
    struct sparse_file file;
    struct buffer head; /* all that precedes the blocks */
    size_t threads;     /* that have been placed */
    uint64_t unplaced;  /* the bytes that have been written of the next one */
    uint64_t summary_values;
    struct buffer summary_index;
};

/* Call these in this order: all threads come before the summary. */
void profiledb_init(struct profiledb *db, const struct db_tuples *tuples, struct output *output,
                    struct workers *workers);

/* The first leaves room for the blocks of the next threads, for others to write. The second also
 * takes the start of a block without its counts. */
void profiledb_place_threads(struct profiledb *db, const struct sparse_count_list *threads);
bool profiledb_write_threads(struct profiledb *db, const struct sparse_blocks *threads,
                             struct error *error);

bool profiledb_write_summary(struct profiledb *db, const struct summary_piece *piece,
                             struct error *error);
bool profiledb_finish(struct profiledb *db, struct error *error);

void profiledb_free(struct profiledb *db);

#endif
