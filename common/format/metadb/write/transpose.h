/* Turns costs that come batch by batch into costs by context, in bounded memory. The context ids
 * are cut into ranges. A run holds the costs of a batch, range by range, and goes to a spool; a
 * slab is one range, gathered from every run. Zeroed runs and slabs are empty. Each struct owns its
 * arrays. */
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
    ARRAY(uint64_t) piece_starts; /* in the spool, by run and then by range; and then its end */
    size_t metric_count;
};

struct transposer_run {
    struct buffer pieces;
    ARRAY(size_t) piece_ends;
};

struct slab_cell {
    struct batch_cell cell; /* its lists are in the slab's bytes */
    uint32_t first_profile; /* of its batch */
};

struct slab_cells {
    struct slab_cell *items;
    size_t count, capacity;
};

struct slab {
    uint32_t first_context, context_count;
    struct buffer bytes;
    struct slab_cells cells; /* ordered by context, metric and first profile */
    struct slab_cells spare;
    ARRAY(size_t) places;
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

/* Replaces the run by that of the batch. Safe from several threads. */
void transposer_cut(const struct transposer *transposer, const struct cost_batch *batch,
                    uint32_t first_profile, struct transposer_run *run);

/* Takes runs in the order of their profiles. */
bool transposer_store(struct transposer *transposer, const struct transposer_run *run,
                      struct error *error);

/* Stores a run range by range, in place of transposer_store(). The `bytes` of a slab that
 * another transposer has loaded are such a piece: all its runs become one. */
bool transposer_store_piece(struct transposer *transposer, struct bytes piece, struct error *error);

/* After the last run. Safe from several threads. */
bool transposer_load(const struct transposer *transposer, size_t range, struct slab *slab,
                     struct error *error);

void transposer_run_free(struct transposer_run *run);
void slab_free(struct slab *slab);

#endif
