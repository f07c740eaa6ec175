/* How the tasks of a launcher write one meta.db database. The input is in parts, each a stream of
 * consecutive profiles. For each part a task does three steps, and after each step one process, the
 * leader, reads what they have left. So no task waits for another, or talks to one.
 *
 *   outline  the part without its values, and the size of each trace line
 *            The leader merges the outlines: that is the tree, which it cuts into ranges of ids.
 *   measure  the sizes of the part's blocks, and its costs by range, as "pieces"
 *            The leader gives each part a span of each file, and some ranges.
 *   write    the part's spans: its traces, its threads, and its ranges from all parts' pieces
 *            The leader adds the tables, the summary, the spans' edges and meta.db.
 *
 * An outline is a stream that ends with a struct part_totals. Its profiles have no values, and
 * their `trace.length` is the size of their line in trace.db.
 *
 * This file is what passes between them. It lives for one run of one build, so structs are stored
 * as they lie in memory. */
#ifndef DATABASE_METADB_PLAN_H
#define DATABASE_METADB_PLAN_H

#include "base/shared_span.h"
#include "base/string_list.h"
#include "format/metadb/write/cctdb.h"

/* Tasks write all of them but meta.db. */
enum {
    DB_FILES = DB_TRACE + 1
};

struct db_part {
    uint32_t earlier_profiles;
    uint32_t first_range, range_count; /* these two and the spans are set for the last step */
    struct span spans[DB_FILES];
};

/* A zeroed plan is empty; it owns its parts. */
struct db_plan {
    char *tree; /* the path of a stream with all contexts and metrics, and no profile */
    uint32_t id_count;
    unsigned statistics;
    ARRAY(double) magnitudes; /* by metric */
    struct range_starts range_starts;
    ARRAY(struct db_part) parts;
    struct string_list streams;  /* by part */
    struct string_list measures; /* by part: the outputs of that step, once it has run */
};

bool db_plan_write(const struct db_plan *plan, const char *path, struct error *error);
bool db_plan_read(struct db_plan *plan, const char *path, struct error *error);
void db_plan_free(struct db_plan *plan);

/* The output of the step "measure" starts with 64-bit positions: that of each range's piece, and
 * then that of the rest, which is two arrays: the threads' sparse_counts, and the cctdb_shares.
 *
 * The output of the step "write" is arrays alone: the edges of each span, and for each range the
 * values and the contexts of its summary_piece. */

static inline uint64_t measure_position_at(size_t range) {
    return range * sizeof(uint64_t);
}

void packed_add_items(struct buffer *packed, const void *items, size_t count, size_t size);

/* Both take a pointer to any ARRAY. The second replaces its items; a cursor that is too short gives
 * none, and has `overrun` set. */
#define packed_add(packed, array)                                                                  \
    packed_add_items(packed, (array)->items, (array)->count, sizeof *(array)->items)
#define packed_take(cursor, array)                                                                 \
    do {                                                                                           \
        struct bytes taken = cursor_take(cursor, cursor_le64(cursor), sizeof *(array)->items);     \
        (array)->count = taken.size / sizeof *(array)->items;                                      \
        array_reserve(array, (array)->count);                                                      \
        if (taken.size)                                                                            \
            memcpy((array)->items, taken.data, taken.size);                                        \
    } while (0)

/* Fails unless exactly all has been taken. */
bool packed_check_end(const struct cursor *cursor, const char *path, struct error *error);

#endif
