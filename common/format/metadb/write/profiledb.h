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

/* The blocks of some consecutive threads. */
struct thread_blocks {
    struct sparse_blocks blocks;
    ARRAY(uint64_t) order, other_order;
    ARRAY(size_t) run_ends;

    /* Of the open block. */
    const uint64_t *next, *end; /* in one of the orders */
    size_t value_count;
    uint32_t last_context;
};

/* Appends the block of one thread. The contexts of the cells are ids of the database. */
void thread_blocks_add(struct thread_blocks *threads, const struct db_columns *columns,
                       const struct cell *cells, size_t count);

/* The same in slices of at most `most` cells. Adding one gives false if it was the last, which
 * closes the block. Between slices the caller may take away the bytes, in whole words. */
void thread_blocks_open(struct thread_blocks *threads, const struct cell *cells, size_t count);
bool thread_blocks_add_slice(struct thread_blocks *threads, const struct db_columns *columns,
                             const struct cell *cells, size_t most);

void thread_blocks_free(struct thread_blocks *threads);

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
