#include "database/metadb_values.h"

#include "base/message.h"
#include "base/workers.h"

#include <math.h>

enum {
    /* Weights are upper bounds on cells. A real batch or range has several times fewer. */
    LEAST_BATCH_WEIGHT = 64 * 1024,
    WEIGHT_IN_WORK = 1600 * 1024, /* of all batches, and of the tree for each */
    RANGE_WEIGHT = 32 * 1024,
    /* Each range reads a piece of each batch, so beyond this many they grow in size instead. */
    MOST_PARTS = 1024,
};

static uint64_t part_weight(uint64_t usual, uint64_t total) {
    return MAX(usual, total / MOST_PARTS);
}

uint64_t db_totals_add(struct db_totals *totals, const struct db_tree *db_tree,
                       struct profile *profile) {
    size_t number = ++totals->profiles;
    array_extend(&totals->value_counts, cct_size(&db_tree->nodes));
    for (size_t i = 0; i < profile->metrics.count; i++)
        array_extend(&totals->last_profile, (size_t)profile->metrics.items[i] + 1);
    array_extend(&totals->magnitudes, totals->last_profile.count);
    uint64_t weight = 0;
    uint64_t metric_count = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        struct value *value = &profile->values.items[i];
        value->context = db_tree->contexts.items[value->context].node;
        totals->value_counts.items[value->context]++;
        totals->magnitudes.items[value->metric] += fabs(value->cost);
        weight += db_tree->depths.items[value->context] + 1;
        metric_count += totals->last_profile.items[value->metric] != number;
        totals->last_profile.items[value->metric] = number;
    }
    totals->column_count += metric_count;
    return MIN(weight, metric_count * cct_size(&db_tree->nodes));
}

/* A context has no more cells than there are values at or below it. */
void db_totals_cut_ranges(struct db_totals *totals, const struct db_tree *db_tree,
                          struct range_starts *starts) {
    array_extend(&totals->value_counts, cct_size(&db_tree->nodes));
    uint64_t *counts = totals->value_counts.items;
    uint64_t *weights = allocate(db_tree->id_count, sizeof *weights);
    uint64_t total = 0;
    for (uint32_t node = (uint32_t)cct_size(&db_tree->nodes); node-- > 0;) {
        uint64_t weight = MIN(counts[node], totals->column_count);
        weights[db_tree->ids.items[node]] += weight;
        total += weight;
        counts[cct_parent(&db_tree->nodes, node)] += counts[node];
    }
    array_free(&totals->value_counts);
    ranges_cut(starts, weights, db_tree->id_count, part_weight(RANGE_WEIGHT, total));
    free(weights);
}

void db_totals_free(struct db_totals *totals) {
    array_free(&totals->value_counts);
    array_free(&totals->magnitudes);
    array_free(&totals->last_profile);
}

bool db_values_add(struct db_values *values, const struct db_tree *db_tree, struct profile *profile,
                   struct error *error) {
    uint64_t weight = db_totals_add(&values->totals, db_tree, profile) + 1;
    array_push(&values->profiles, (struct spooled_profile){.weight = weight});
    return spool_store_values(&values->spool, profile, &array_last(&values->profiles).values,
                              error);
}

void db_values_free(struct db_values *values) {
    spool_close(&values->spool);
    array_free(&values->profiles);
    db_totals_free(&values->totals);
}

struct thread_encoding {
    const struct db_encoder *encoder;
    const struct db_values *values;
    db_threads_visitor *visit;
    ARRAY(size_t) batch_starts; /* profiles, and then one past the last */
    uint64_t total_weight;
};

/* A dominant profile's encoding would take more memory than all else, and other threads have little
 * to do meanwhile. So it is a batch of its own, and is encoded in slices while it is taken. */
static bool is_dominant(const struct thread_encoding *encoding, size_t profile) {
    uint64_t weight = encoding->values->profiles.items[profile].weight;
    return weight >= LEAST_BATCH_WEIGHT && weight > encoding->total_weight / 3;
}

/* The more profiles share a walk of the tree, the faster it is. */
static uint64_t batch_weight(const struct db_encoder *encoder) {
    uint64_t share = WEIGHT_IN_WORK / MAX(workers_slots(encoder->workers), 4);
    return MAX(share - MIN(cct_size(&encoder->db_tree->nodes), share), LEAST_BATCH_WEIGHT);
}

static void plan_batches(struct thread_encoding *encoding) {
    const struct spooled_profile *profiles = encoding->values->profiles.items;
    size_t count = encoding->values->profiles.count;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += profiles[i].weight;
    encoding->total_weight = total;
    uint64_t wanted = part_weight(batch_weight(encoding->encoder), total);
    uint64_t weight = 0;
    array_push(&encoding->batch_starts, 0);
    for (size_t i = 0; i < count; i++) {
        weight += profiles[i].weight;
        if (weight >= wanted || i + 1 == count ||
            i + 1 - array_last(&encoding->batch_starts) == BATCH_MOST_PROFILES ||
            is_dominant(encoding, i) || is_dominant(encoding, i + 1)) {
            array_push(&encoding->batch_starts, i + 1);
            weight = 0;
        }
    }
}

struct profile_batch {
    struct cost_batch costs;
    struct sparse_blocks threads;
    struct transposer_run run;
};

static bool make_batch(void *shared, void *slot, size_t item, struct error *error) {
    const struct thread_encoding *encoding = shared;
    const struct db_encoder *encoder = encoding->encoder;
    const struct db_values *values = encoding->values;
    struct profile_batch *batch = slot;
    struct cost_batch *costs = &batch->costs;
    size_t first = encoding->batch_starts.items[item];
    cost_batch_clear(costs);
    for (size_t i = first; i < encoding->batch_starts.items[item + 1]; i++) {
        if (!spool_load_values(&values->spool, values->profiles.items[i].values, &costs->raw,
                               error))
            return false;
        cost_batch_end_profile(costs);
    }
    cost_batch_propagate(costs, &encoder->db_tree->nodes, encoder->columns->metrics,
                         encoder->db_tree->ids.items);
    if (is_dominant(encoding, first))
        cost_batch_shrink(costs);
    cost_batch_order(costs);
    if (!is_dominant(encoding, first))
        profiledb_encode(costs, encoder->columns, &batch->threads);
    if (encoder->transposer)
        transposer_cut(encoder->transposer, costs, values->earlier_profiles + (uint32_t)first + 1,
                       &batch->run);
    return true;
}

struct run_storing {
    struct task task;
    struct transposer *transposer;
    const struct transposer_run *run;
    bool has_failed;
    struct error error;
};

static void store_run(struct task *task) {
    struct run_storing *storing = (struct run_storing *)task;
    storing->has_failed = !transposer_store(storing->transposer, storing->run, &storing->error);
}

/* The blocks and the run go to different files, so they can be written at the same time. */
static bool take_batch(void *shared, void *slot, size_t item, struct error *error) {
    const struct thread_encoding *encoding = shared;
    const struct db_encoder *encoder = encoding->encoder;
    const struct profile_batch *batch = slot;
    message_progress(item + 1, encoding->batch_starts.count - 1, "parts of profile.db");
    struct run_storing storing = {
        .task.run = store_run, .transposer = encoder->transposer, .run = &batch->run};
    if (encoder->transposer)
        workers_submit_write(encoder->workers, &storing.task);
    bool done = is_dominant(encoding, encoding->batch_starts.items[item])
                    ? profiledb_encode_in_slices(&batch->costs, encoder->columns, encoding->visit,
                                                 encoder->argument, error)
                    : encoding->visit(&batch->threads, encoder->argument, error);
    workers_wait(encoder->workers, &storing.task);
    if (storing.has_failed)
        *error = storing.error;
    return done && !storing.has_failed;
}

static void free_batch(void *slot) {
    struct profile_batch *batch = slot;
    cost_batch_free(&batch->costs);
    sparse_blocks_free(&batch->threads);
    transposer_run_free(&batch->run);
}

bool db_encode_threads(const struct db_encoder *encoder, const struct db_values *values,
                       db_threads_visitor *visit, struct error *error) {
    static const struct ordered_work batches = {sizeof(struct profile_batch), make_batch,
                                                take_batch, free_batch, .is_taken_by_maker = true};
    struct thread_encoding encoding = {encoder, values, .visit = visit};
    plan_batches(&encoding);
    bool lacks_room = batch_weight(encoder) == LEAST_BATCH_WEIGHT;
    bool done = ordered_run(&batches, &encoding, encoding.batch_starts.count - 1, encoder->workers,
                            workers_slots(encoder->workers) - lacks_room, error);
    array_free(&encoding.batch_starts);
    return done;
}

struct context_encoding {
    const struct db_encoder *encoder;
    db_contexts_visitor *visit;
};

struct context_range {
    struct slab slab;
    struct sparse_blocks blocks;
    struct summary_piece summary;
};

static bool make_range(void *shared, void *slot, size_t item, struct error *error) {
    const struct context_encoding *encoding = shared;
    struct context_range *range = slot;
    if (!transposer_load(encoding->encoder->transposer, item, &range->slab, error))
        return false;
    sparse_blocks_clear(&range->blocks);
    summary_piece_clear(&range->summary);
    cctdb_encode(&range->slab, encoding->encoder->columns, &range->blocks, &range->summary);
    return true;
}

static bool take_range(void *shared, void *slot, size_t item, struct error *error) {
    const struct context_encoding *encoding = shared;
    const struct context_range *range = slot;
    message_progress(item + 1, transposer_ranges(encoding->encoder->transposer), "parts of cct.db");
    return encoding->visit(&range->blocks, &range->summary, encoding->encoder->argument, error);
}

static void free_range(void *slot) {
    struct context_range *range = slot;
    slab_free(&range->slab);
    sparse_blocks_free(&range->blocks);
    summary_piece_free(&range->summary);
}

bool db_encode_contexts(const struct db_encoder *encoder, db_contexts_visitor *visit,
                        struct error *error) {
    static const struct ordered_work ranges = {sizeof(struct context_range), make_range, take_range,
                                               free_range, .is_taken_by_maker = true};
    struct context_encoding encoding = {encoder, visit};
    return ordered_run(&ranges, &encoding, transposer_ranges(encoder->transposer), encoder->workers,
                       workers_slots(encoder->workers), error);
}
