/* Turns costs that come profile by profile into costs by context, in bounded memory. The context
 * ids are cut into ranges. A run holds the costs of some consecutive profiles, range by range, and
 * goes to a spool; a slab is one range, gathered from every run. Zeroed runs and slabs are empty.
 * Each struct owns its arrays. */
#ifndef FORMAT_METADB_WRITE_TRANSPOSE_H
#define FORMAT_METADB_WRITE_TRANSPOSE_H

#include "base/spool.h"
#include "format/metadb/write/value_columns.h"

/* Context ids, and then one past the last. */
struct range_starts {
    uint32_t *items;
    size_t count, capacity;
};

struct transposer {
    struct spool spool;
    struct range_starts range_starts;
    uint32_t *range_of;           /* by context id */
    ARRAY(uint64_t) piece_starts; /* in the spool, by run and then by range; and then its end */
    size_t metric_count;
};

/* The costs of one profile and metric in one range. */
struct transposer_segment {
    uint32_t group; /* what it is sorted by: in a run its range, in a slab its metric */
    size_t start, size;
};

struct transposer_segments {
    struct buffer bytes;
    ARRAY(struct transposer_segment) list;
    ARRAY(struct transposer_segment) sorted;
    ARRAY(size_t) group_ends; /* in `sorted` */
};

struct transposer_run {
    struct transposer_segments segments;
    struct buffer pieces;
    ARRAY(size_t) piece_ends;
};

struct slab_cost {
    uint32_t profile, metric;
    double cost;
};

/* No cost is zero. They are ordered by context, scope, metric and profile. */
struct slab {
    uint32_t first_context, context_count;
    ARRAY(struct slab_cost) costs;
    ARRAY(size_t) starts; /* at DB_SCOPES * (context - first_context) + scope; and then the end */
    struct transposer_segments segments;
};

/* `weights` has an estimate of the cells of each context id; a range gets about `range_weight`. */
void ranges_cut(struct range_starts *starts, const uint64_t *weights, uint32_t id_count,
                uint64_t range_weight);

/* For `count` consecutive ranges, which may be only some of all. It copies `count` + 1 starts. */
void transposer_open(struct transposer *transposer, const char *directory, size_t metric_count,
                     const uint32_t *starts, size_t count);
void transposer_close(struct transposer *transposer);

static inline size_t transposer_ranges(const struct transposer *transposer) {
    return transposer->range_starts.count - 1;
}

/* These two are safe from several threads, each with a run of its own. */
void transposer_add(const struct transposer *transposer, struct transposer_run *run,
                    uint32_t profile, const struct cell *cells, size_t count);
void transposer_seal(const struct transposer *transposer, struct transposer_run *run);

/* Takes sealed runs in the order of their profiles. The run can then be filled again. */
bool transposer_store(struct transposer *transposer, const struct transposer_run *run,
                      struct error *error);

/* Stores a run range by range, in place of transposer_store(). The `segments.bytes` of a slab that
 * another transposer has loaded are such a piece: all its runs become one. */
bool transposer_store_piece(struct transposer *transposer, struct bytes piece, struct error *error);

/* After the last run. Safe from several threads. */
bool transposer_load(const struct transposer *transposer, size_t range, struct slab *slab,
                     struct error *error);

void transposer_run_free(struct transposer_run *run);
void slab_free(struct slab *slab);

#endif
