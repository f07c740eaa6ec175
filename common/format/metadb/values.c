#include "format/metadb/values.h"

#include "base/message.h"
#include "base/ordered.h"
#include "format/metadb/cctdb.h"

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

bool db_values_add(struct db_values *values, const struct listing *listing,
                   const struct profile *profile, struct error *error) {
    size_t number = values->profiles.count + 1;
    if (!db_tuples_add(&values->tuples, profile, error))
        return fail_in(error, "profile %zu", number);
    array_extend(&values->value_counts, cct_size(&listing->tree));
    for (size_t i = 0; i < profile->metrics.count; i++)
        array_extend(&values->last_profile, (size_t)profile->metrics.items[i] + 1);
    struct spooled_profile spooled = {.weight = 1};
    values->on_nodes.values.count = 0;
    uint64_t metric_count = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        struct value value = profile->values.items[i];
        value.context = listing->contexts.items[value.context].node;
        array_push(&values->on_nodes.values, value);
        values->value_counts.items[value.context]++;
        spooled.weight += listing->depths.items[value.context] + 1;
        metric_count += values->last_profile.items[value.metric] != number;
        values->last_profile.items[value.metric] = number;
    }
    spooled.weight = MIN(spooled.weight, metric_count * cct_size(&listing->tree) + 1);
    values->column_count += metric_count;
    array_push(&values->profiles, spooled);
    return spool_store_values(&values->spool, &values->on_nodes,
                              &array_last(&values->profiles).values, error);
}

struct writing {
    const struct db_values *values;
    const struct listing *listing;
    const struct db_columns *columns;
    ARRAY(size_t) batch_starts; /* profiles, and then one past the last */
    struct transposer transposer;
    struct profiledb profiledb;
    struct cctdb cctdb;
};

static uint64_t part_weight(uint64_t usual, uint64_t total) {
    return MAX(usual, total / MOST_PARTS);
}

static void plan_batches(struct writing *writing) {
    const struct spooled_profile *profiles = writing->values->profiles.items;
    size_t count = writing->values->profiles.count;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += profiles[i].weight;
    uint64_t weight = 0;
    array_push(&writing->batch_starts, 0);
    for (size_t i = 0; i < count; i++) {
        weight += profiles[i].weight;
        if (weight >= part_weight(BATCH_WEIGHT, total) || i + 1 == count) {
            array_push(&writing->batch_starts, i + 1);
            weight = 0;
        }
    }
}

/* A context has no more cells than there are values at or below it. */
static void plan_ranges(struct writing *writing) {
    const struct db_values *values = writing->values;
    const struct listing *listing = writing->listing;
    uint64_t *counts = values->value_counts.items;
    uint64_t *weights = allocate(listing->id_count, sizeof *weights);
    uint64_t total = 0;
    for (uint32_t node = (uint32_t)cct_size(&listing->tree); node-- > 0;) {
        uint64_t weight = MIN(counts[node], values->column_count);
        weights[listing->ids.items[node]] += weight;
        total += weight;
        counts[cct_parent(&listing->tree, node)] += counts[node];
    }
    transposer_open(&writing->transposer, values->staging->directory,
                    metrics_count(writing->columns->metrics), weights, listing->id_count,
                    part_weight(RANGE_WEIGHT, total));
    free(weights);
}

struct batch {
    struct profile profile;
    struct propagation propagation;
    struct thread_blocks threads;
    struct transposer_run run;
};

static bool make_batch(void *shared, void *slot, size_t item, struct error *error) {
    const struct writing *writing = shared;
    struct batch *batch = slot;
    struct profile *profile = &batch->profile;
    const size_t *starts = writing->batch_starts.items;
    sparse_blocks_clear(&batch->threads.blocks);
    for (size_t i = starts[item]; i < starts[item + 1]; i++) {
        const struct spooled_profile *spooled = &writing->values->profiles.items[i];
        profile->values.count = 0;
        if (!spool_load_values(&writing->values->spool, spooled->values, profile, error))
            return false;
        propagation_run(&batch->propagation, &writing->listing->tree, writing->columns->metrics,
                        profile);
        struct cell *cells = batch->propagation.cells.items;
        size_t count = batch->propagation.cells.count;
        for (size_t j = 0; j < count; j++)
            cells[j].context = writing->listing->ids.items[cells[j].context];
        thread_blocks_add(&batch->threads, writing->columns, cells, count);
        transposer_add(&writing->transposer, &batch->run, (uint32_t)i + 1, cells, count);
    }
    transposer_seal(&writing->transposer, &batch->run);
    return true;
}

static bool take_batch(void *shared, void *slot, size_t item, struct error *error) {
    struct writing *writing = shared;
    const struct batch *batch = slot;
    message_progress(item + 1, writing->batch_starts.count - 1, "parts of profile.db");
    return profiledb_write_threads(&writing->profiledb, &batch->threads, error) &&
           transposer_store(&writing->transposer, &batch->run, error);
}

static void free_batch(void *slot) {
    struct batch *batch = slot;
    profile_free(&batch->profile);
    propagation_free(&batch->propagation);
    thread_blocks_free(&batch->threads);
    transposer_run_free(&batch->run);
}

struct range {
    struct slab slab;
    struct sparse_blocks blocks;
    struct summary_piece summary;
};

static bool make_range(void *shared, void *slot, size_t item, struct error *error) {
    const struct writing *writing = shared;
    struct range *range = slot;
    if (!transposer_load(&writing->transposer, item, &range->slab, error))
        return false;
    sparse_blocks_clear(&range->blocks);
    summary_piece_clear(&range->summary);
    cctdb_encode(&range->slab, writing->columns, &range->blocks, &range->summary);
    return true;
}

static bool take_range(void *shared, void *slot, size_t item, struct error *error) {
    struct writing *writing = shared;
    const struct range *range = slot;
    message_progress(item + 1, transposer_ranges(&writing->transposer), "parts of cct.db");
    return cctdb_write(&writing->cctdb, &range->blocks, error) &&
           profiledb_write_summary(&writing->profiledb, &range->summary, error);
}

static void free_range(void *slot) {
    struct range *range = slot;
    slab_free(&range->slab);
    sparse_blocks_free(&range->blocks);
    summary_piece_free(&range->summary);
}

bool db_values_write(struct db_values *values, const struct listing *listing,
                     const struct db_columns *columns, struct workers *workers, unsigned jobs,
                     struct error *error) {
    static const struct ordered_work batches = {sizeof(struct batch), make_batch, take_batch,
                                                free_batch};
    static const struct ordered_work ranges = {sizeof(struct range), make_range, take_range,
                                               free_range};
    struct writing writing = {.values = values, .listing = listing, .columns = columns};
    size_t slots = jobs > 1 ? jobs + 1 : 1;
    array_extend(&values->value_counts, cct_size(&listing->tree));
    plan_batches(&writing);
    plan_ranges(&writing);
    message_note("writing %zu profiles over %u contexts", values->profiles.count,
                 listing->id_count);
    bool done =
        profiledb_open(&writing.profiledb, values->staging, &values->tuples, error) &&
        cctdb_open(&writing.cctdb, values->staging, listing->id_count, error) &&
        ordered_run(&batches, &writing, writing.batch_starts.count - 1, workers, slots, error) &&
        ordered_run(&ranges, &writing, transposer_ranges(&writing.transposer), workers, slots,
                    error) &&
        profiledb_finish(&writing.profiledb, error) && cctdb_finish(&writing.cctdb, error);
    array_free(&writing.batch_starts);
    transposer_close(&writing.transposer);
    profiledb_free(&writing.profiledb);
    cctdb_free(&writing.cctdb);
    return done;
}

void db_values_free(struct db_values *values) {
    spool_close(&values->spool);
    profile_free(&values->on_nodes);
    array_free(&values->profiles);
    array_free(&values->value_counts);
    array_free(&values->last_profile);
    db_tuples_free(&values->tuples);
}
