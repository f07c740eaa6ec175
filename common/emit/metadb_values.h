/* Writes profile.db and cct.db. Ids are known only at the end of the stream, so the raw values wait
 * in a spool. Then batches of profiles are propagated side by side, and after them ranges of
 * contexts are transposed. A zeroed struct is empty; it owns its parts. */
#ifndef EMIT_METADB_VALUES_H
#define EMIT_METADB_VALUES_H

#include "base/staging.h"
#include "base/workers.h"
#include "cct/spooled_values.h"
#include "format/metadb/columns.h"
#include "format/metadb/tree.h"
#include "format/metadb/tuples.h"

struct spooled_profile {
    struct spooled_values values; /* on nodes of the database */
    uint64_t weight;              /* no less than the number of its cells */
};

struct db_values {
    struct staging *staging; /* borrowed */
    struct spool spool;
    struct profile on_nodes; /* the values at hand */
    ARRAY(struct spooled_profile) profiles;
    ARRAY(uint64_t) value_counts; /* by node */
    uint64_t column_count;        /* the pairs of a profile and a metric that have values */
    ARRAY(size_t) last_profile;   /* by metric: the number of the last that had values of it */
    ARRAY(double) magnitudes;     /* by metric: the sum of its absolute values */
    struct db_tuples tuples;
};

void db_values_init(struct db_values *values, struct staging *staging);
void db_values_free(struct db_values *values);

/* The tree must have followed the tree of the profile. */
bool db_values_add(struct db_values *values, const struct db_tree *db_tree,
                   const struct profile *profile, struct error *error);

/* The tree must be finished. `jobs` is what the workers were created with. */
bool db_values_write(struct db_values *values, const struct db_tree *db_tree,
                     const struct db_columns *columns, struct workers *workers, unsigned jobs,
                     struct error *error);

#endif
