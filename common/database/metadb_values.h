/* Makes the blocks of profile.db and cct.db. Ids are known only at the end of the stream, so the
 * raw values wait in a spool. Then batches of profiles are propagated side by side, and after them
 * ranges of contexts are transposed. Zeroed structs are empty; each owns its parts. */
#ifndef DATABASE_METADB_VALUES_H
#define DATABASE_METADB_VALUES_H

#include "cct/spooled_values.h"
#include "format/metadb/write/cctdb.h"
#include "format/metadb/write/tree.h"

/* What the columns and the ranges are chosen by. */
struct db_totals {
    ARRAY(uint64_t) value_counts; /* by node */
    ARRAY(double) magnitudes;     /* by metric: the sum of its absolute values */
    uint64_t column_count;        /* the pairs of a profile and a metric that have values */
    size_t profiles;
    ARRAY(size_t) last_profile; /* by metric: the number of the last that had values of it */
};

/* Moves the profile's values from contexts to nodes, and counts them. Gives an upper bound on the
 * number of its cells. The tree must have followed the tree of the profile. */
uint64_t db_totals_add(struct db_totals *totals, const struct db_tree *db_tree,
                       struct profile *profile);

/* Cuts the ids of the finished tree into ranges of like work. That uses up `value_counts`. */
void db_totals_cut_ranges(struct db_totals *totals, const struct db_tree *db_tree,
                          struct range_starts *starts);
void db_totals_free(struct db_totals *totals);

struct spooled_profile {
    struct spooled_values values; /* on nodes of the database */
    uint64_t weight;              /* no less than the number of its cells */
};

struct db_values {
    struct spool spool;
    ARRAY(struct spooled_profile) profiles;
    struct db_totals totals;
    uint32_t earlier_profiles; /* those of the database that come before these */
};

/* As db_totals_add(), and keeps the values. */
bool db_values_add(struct db_values *values, const struct db_tree *db_tree, struct profile *profile,
                   struct error *error);
void db_values_free(struct db_values *values);

/* Everything is borrowed. The visitors are called in order, on any thread. */
struct db_encoder {
    const struct db_tree *db_tree; /* finished */
    const struct db_columns *columns;
    struct workers *workers;
    struct transposer *transposer; /* for db_encode_threads() it may be NULL */
    void *argument;                /* of the visitors */
};

typedef bool db_contexts_visitor(const struct sparse_blocks *contexts,
                                 const struct summary_piece *summary, void *argument,
                                 struct error *error);

/* Makes the blocks of profile.db, and fills the transposer. */
bool db_encode_threads(const struct db_encoder *encoder, const struct db_values *values,
                       db_threads_visitor *visit, struct error *error);

/* Makes the blocks of cct.db, and the summary, for the ranges of the transposer. */
bool db_encode_contexts(const struct db_encoder *encoder, db_contexts_visitor *visit,
                        struct error *error);

#endif
