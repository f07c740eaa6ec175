#include "emit/metadb_values.h"

#include "base/message.h"
#include "base/ordered.h"
#include "format/metadb/cctdb.h"

#include <math.h>

enum {
    /* Weights are upper bounds on cells. A real batch or range has several times fewer, and stays
     * in the cache. */
    BATCH_WEIGHT = 256 * 1024,
    RANGE_WEIGHT = 64 * 1024,
    /* Each range reads a piece of each batch, so beyond this many they grow in size instead. */
    MOST_PARTS = 1024,
};

void db_values_init(struct db_values *values, struct staging *staging) {
    values->staging = staging;
    values->spool.directory = staging->directory;
}

bool db_values_add(struct db_values *values, const struct db_tree *db_tree,
                   const struct profile *profile, struct error *error) {
    size_t number = values->profiles.count + 1;
    if (!db_tuples_add(&values->tuples, profile, error))
        return fail_in(error, "profile %zu", number);
    array_extend(&values->value_counts, cct_size(&db_tree->nodes));
    for (size_t i = 0; i < profile->metrics.count; i++)
        array_extend(&values->last_profile, (size_t)profile->metrics.items[i] + 1);
    array_extend(&values->magnitudes, values->last_profile.count);
    struct spooled_profile spooled = {.weight = 1};
    values->on_nodes.values.count = 0;
    uint64_t metric_count = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        struct value value = profile->values.items[i];
        value.context = db_tree->contexts.items[value.context].node;
        array_push(&values->on_nodes.values, value);
        values->value_counts.items[value.context]++;
        values->magnitudes.items[value.metric] += fabs(value.cost);
        spooled.weight += db_tree->depths.items[value.context] + 1;
        metric_count += values->last_profile.items[value.metric] != number;
        values->last_profile.items[value.metric] = number;
    }
    spooled.weight = MIN(spooled.weight, metric_count * cct_size(&db_tree->nodes) + 1);
    values->column_count += metric_count;
    array_push(&values->profiles, spooled);
    return spool_store_values(&values->spool, &values->on_nodes,
                              &array_last(&values->profiles).values, error);
}

struct values_writer {
    const struct db_values *values;
    const struct db_tree *db_tree;
    const struct db_columns *columns;
    ARRAY(size_t) batch_starts; /* profiles, and then one past the last */
    struct transposer transposer;
    struct profiledb profiledb;
    struct cctdb cctdb;
};

static uint64_t part_weight(uint64_t usual, uint64_t total) {
    return MAX(usual, total / MOST_PARTS);
}

static void plan_batches(struct values_writer *writer) {
    const struct spooled_profile *profiles = writer->values->profiles.items;
    size_t count = writer->values->profiles.count;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += profiles[i].weight;
    uint64_t weight = 0;
    array_push(&writer->batch_starts, 0);
    for (size_t i = 0; i < count; i++) {
        weight += profiles[i].weight;
        if (weight >= part_weight(BATCH_WEIGHT, total) || i + 1 == count) {
            array_push(&writer->batch_starts, i + 1);
            weight = 0;
        }
    }
}

/* A context has no more cells than there are values at or below it. */
static void plan_ranges(struct values_writer *writer) {
    const struct db_values *values = writer->values;
    const struct db_tree *db_tree = writer->db_tree;
    uint64_t *counts = values->value_counts.items;
    uint64_t *weights = allocate(db_tree->id_count, sizeof *weights);
    uint64_t total = 0;
    for (uint32_t node = (uint32_t)cct_size(&db_tree->nodes); node-- > 0;) {
        uint64_t weight = MIN(counts[node], values->column_count);
        weights[db_tree->ids.items[node]] += weight;
        total += weight;
        counts[cct_parent(&db_tree->nodes, node)] += counts[node];
    }
    transposer_open(&writer->transposer, values->staging->directory,
                    metrics_count(writer->columns->metrics), weights, db_tree->id_count,
                    part_weight(RANGE_WEIGHT, total));
    free(weights);
}

struct profile_batch {
    struct profile profile;
    struct propagation propagation;
    struct thread_blocks threads;
    struct transposer_run run;
};

static bool make_batch(void *shared, void *slot, size_t item, struct error *error) {
    const struct values_writer *writer = shared;
    struct profile_batch *batch = slot;
    struct profile *profile = &batch->profile;
    const size_t *starts = writer->batch_starts.items;
    sparse_blocks_clear(&batch->threads.blocks);
    for (size_t i = starts[item]; i < starts[item + 1]; i++) {
        const struct spooled_profile *spooled = &writer->values->profiles.items[i];
        profile->values.count = 0;
        if (!spool_load_values(&writer->values->spool, spooled->values, profile, error))
            return false;
        propagation_run(&batch->propagation, &writer->db_tree->nodes, writer->columns->metrics,
                        profile);
        struct cell *cells = batch->propagation.cells.items;
        size_t count = batch->propagation.cells.count;
        for (size_t j = 0; j < count; j++)
            cells[j].context = writer->db_tree->ids.items[cells[j].context];
        thread_blocks_add(&batch->threads, writer->columns, cells, count);
        transposer_add(&writer->transposer, &batch->run, (uint32_t)i + 1, cells, count);
    }
    transposer_seal(&writer->transposer, &batch->run);
    return true;
}

static bool take_batch(void *shared, void *slot, size_t item, struct error *error) {
    struct values_writer *writer = shared;
    const struct profile_batch *batch = slot;
    message_progress(item + 1, writer->batch_starts.count - 1, "parts of profile.db");
    return profiledb_write_threads(&writer->profiledb, &batch->threads, error) &&
           transposer_store(&writer->transposer, &batch->run, error);
}

static void free_batch(void *slot) {
    struct profile_batch *batch = slot;
    profile_free(&batch->profile);
    propagation_free(&batch->propagation);
    thread_blocks_free(&batch->threads);
    transposer_run_free(&batch->run);
}

struct context_range {
    struct slab slab;
    struct sparse_blocks blocks;
    struct summary_piece summary;
};

static bool make_range(void *shared, void *slot, size_t item, struct error *error) {
    const struct values_writer *writer = shared;
    struct context_range *range = slot;
    if (!transposer_load(&writer->transposer, item, &range->slab, error))
        return false;
    sparse_blocks_clear(&range->blocks);
    summary_piece_clear(&range->summary);
    cctdb_encode(&range->slab, writer->columns, &range->blocks, &range->summary);
    return true;
}

static bool take_range(void *shared, void *slot, size_t item, struct error *error) {
    struct values_writer *writer = shared;
    const struct context_range *range = slot;
    message_progress(item + 1, transposer_ranges(&writer->transposer), "parts of cct.db");
    return cctdb_write(&writer->cctdb, &range->blocks, error) &&
           profiledb_write_summary(&writer->profiledb, &range->summary, error);
}

static void free_range(void *slot) {
    struct context_range *range = slot;
    slab_free(&range->slab);
    sparse_blocks_free(&range->blocks);
    summary_piece_free(&range->summary);
}

bool db_values_write(struct db_values *values, const struct db_tree *db_tree,
                     const struct db_columns *columns, struct workers *workers, unsigned jobs,
                     struct error *error) {
    static const struct ordered_work batches = {sizeof(struct profile_batch), make_batch,
                                                take_batch, free_batch};
    static const struct ordered_work ranges = {sizeof(struct context_range), make_range, take_range,
                                               free_range};
    struct values_writer writer = {.values = values, .db_tree = db_tree, .columns = columns};
    size_t slots = jobs > 1 ? jobs + 1 : 1;
    array_extend(&values->value_counts, cct_size(&db_tree->nodes));
    plan_batches(&writer);
    plan_ranges(&writer);
    message_note("writing %zu profiles over %u contexts", values->profiles.count,
                 db_tree->id_count);
    bool done =
        profiledb_open(&writer.profiledb, values->staging, &values->tuples, error) &&
        cctdb_open(&writer.cctdb, values->staging, db_tree->id_count, error) &&
        ordered_run(&batches, &writer, writer.batch_starts.count - 1, workers, slots, error) &&
        ordered_run(&ranges, &writer, transposer_ranges(&writer.transposer), workers, slots,
                    error) &&
        profiledb_finish(&writer.profiledb, error) && cctdb_finish(&writer.cctdb, error);
    array_free(&writer.batch_starts);
    transposer_close(&writer.transposer);
    profiledb_free(&writer.profiledb);
    cctdb_free(&writer.cctdb);
    return done;
}

void db_values_free(struct db_values *values) {
    spool_close(&values->spool);
    profile_free(&values->on_nodes);
    array_free(&values->profiles);
    array_free(&values->value_counts);
    array_free(&values->last_profile);
    array_free(&values->magnitudes);
    db_tuples_free(&values->tuples);
}
