#include "metric/cost_batch.h"

enum passed_cost {
    PASSED_ENCLOSED,
    PASSED_OUTSIDE_LOOPS,
    PASSED_BELOW,
};

/* What a context adds to its parent (see struct propagation_node), beside its inclusive cost. */
struct passed_lists {
    uint32_t lists[PASSED_BELOW];
};

struct batch_walk {
    struct cost_batch *batch;
    const struct cct *tree;
    const uint32_t *ids;
    uint32_t metric;
    uint32_t first_passed; /* entries from 1 to before this one are the raw values */
    size_t first_cell;     /* of the metric; each but the root has passed an entry */

    /* The list that is being added up. */
    double sums[BATCH_MOST_PROFILES];
    uint64_t has_sum[BATCH_MOST_PROFILES / 64];
};

void cost_batch_clear(struct cost_batch *batch) {
    batch->profile_count = batch->raw.values.count = batch->owners.count = 0;
}

void cost_batch_end_profile(struct cost_batch *batch) {
    array_reserve(&batch->owners, batch->raw.values.count);
    while (batch->owners.count < batch->raw.values.count)
        batch->owners.items[batch->owners.count++] = (uint8_t)batch->profile_count;
    batch->profile_count++;
}

static inline void add_cost(struct batch_walk *walk, unsigned profile, double cost) {
    walk->sums[profile] += cost;
    walk->has_sum[profile / 64] |= UINT64_C(1) << profile % 64;
}

static void add_list(struct batch_walk *walk, uint32_t start) {
    struct cost_list list = cost_list_at(walk->batch->lists.items + start);
    for (size_t i = 0; i < list.count; i++)
        add_cost(walk, list.profiles[i], double_of_bits(cost_list_bits(list, i)));
}

/* Turns the sums into a list, and leaves them zero. */
static uint32_t end_list(struct batch_walk *walk) {
    struct buffer *lists = &walk->batch->lists;
    array_reserve(lists, lists->count + cost_list_size(BATCH_MOST_PROFILES));
    uint8_t *bytes = lists->items + lists->count;
    uint8_t *profiles = bytes + 1;
    size_t count = 0;
    for (unsigned word = 0; word < LENGTH(walk->has_sum); word++) {
        for (uint64_t bits = walk->has_sum[word]; bits; bits &= bits - 1) {
            unsigned profile = word * 64 + (unsigned)__builtin_ctzll(bits);
            profiles[count++] = (uint8_t)profile;
            if (__builtin_expect(bits_of_double(walk->sums[profile]) == 0, false))
                count--;
        }
        walk->has_sum[word] = 0;
    }
    if (count == 0)
        return 0;
    bytes[0] = (uint8_t)(count - 1);
    for (size_t i = 0; i < count; i++) {
        double *sum = &walk->sums[profiles[i]];
        store_le64(profiles + count + i * sizeof *sum, bits_of_double(*sum));
        *sum = 0;
    }
    lists->count += cost_list_size(count);
    return (uint32_t)(bytes - lists->items);
}

static inline uint32_t passed_list(const struct batch_walk *walk, uint32_t entry,
                                   enum passed_cost cost) {
    size_t number = entry - walk->first_passed;
    return cost == PASSED_BELOW
               ? walk->batch->cells.items[walk->first_cell + number].lists[CELL_LISTS - 1]
               : walk->batch->passed.items[number].lists[cost];
}

/* The sum of what the entries from `first` on pass, and of `point`. A single list is its own sum.
 */
static inline uint32_t sum_lists(struct batch_walk *walk, uint32_t first, enum passed_cost cost,
                                 uint32_t point) {
    const struct cost_batch *batch = walk->batch;
    uint32_t last = 0;
    bool has_sums = false;
    for (uint32_t entry = first;; entry = batch->next_entries.items[entry]) {
        uint32_t list = entry ? passed_list(walk, entry, cost) : point;
        if (list && last) {
            add_list(walk, last);
            has_sums = true;
        }
        last = list ? list : last;
        if (!entry)
            break;
    }
    if (!has_sums)
        return last;
    add_list(walk, last);
    return end_list(walk);
}

static inline bool pass_the_same(const struct batch_walk *walk, uint32_t first, enum passed_cost a,
                                 enum passed_cost b) {
    const struct cost_batch *batch = walk->batch;
    for (uint32_t entry = first; entry; entry = batch->next_entries.items[entry]) {
        if (passed_list(walk, entry, a) != passed_list(walk, entry, b))
            return false;
    }
    return true;
}

/* The entry becomes the first of the context's ring. */
static inline void add_entry(struct cost_batch *batch, uint32_t context, uint32_t entry) {
    uint32_t *next = batch->next_entries.items;
    uint32_t *last = &batch->last_entries.items[context];
    next[entry] = entry;
    uint32_t before = *last = *last ? *last : entry;
    next[entry] = next[before];
    next[before] = entry;
    context_queue_add(&batch->queue, context);
}

static inline void pass_to(struct cost_batch *batch, uint32_t parent, struct passed_lists passed) {
    uint32_t entry = (uint32_t)batch->next_entries.count;
    array_push(&batch->next_entries, 0);
    array_push(&batch->passed, passed);
    add_entry(batch, parent, entry);
    batch->last_entries.items[parent] = entry;
}

static inline void finish_context(void *argument, uint32_t context) {
    struct batch_walk *walk = argument;
    struct cost_batch *batch = walk->batch;
    uint32_t *next = batch->next_entries.items;
    uint32_t *last = &batch->last_entries.items[context];
    uint32_t entry = next[*last];
    next[*last] = 0;
    *last = 0;
    context_queue_remove_from(&batch->queue, context);

    uint32_t point = 0;
    if (entry < walk->first_passed) {
        for (; entry && entry < walk->first_passed; entry = next[entry])
            add_cost(walk, batch->owners.items[entry - 1], batch->raw.values.items[entry - 1].cost);
        point = end_list(walk);
    }
    uint32_t below = sum_lists(walk, entry, PASSED_BELOW, point);
    uint32_t enclosed = pass_the_same(walk, entry, PASSED_ENCLOSED, PASSED_BELOW)
                            ? below
                            : sum_lists(walk, entry, PASSED_ENCLOSED, point);
    const struct scope *scope = cct_scope(walk->tree, context);
    bool is_loop = scope->kind == SCOPE_LOOP;
    bool is_enclosed = scope->relation == RELATION_ENCLOSED;
    uint32_t outside_loops = enclosed;
    if ((is_loop || is_enclosed) &&
        !pass_the_same(walk, entry, PASSED_OUTSIDE_LOOPS, PASSED_ENCLOSED))
        outside_loops = sum_lists(walk, entry, PASSED_OUTSIDE_LOOPS, point);

    array_push(&batch->cells,
               (struct batch_cell){walk->ids[context],
                                   walk->metric,
                                   {point, enclosed, is_loop ? outside_loops : enclosed, below}});
    if (context != CCT_ROOT)
        pass_to(batch, cct_parent(walk->tree, context),
                (struct passed_lists){
                    {is_enclosed ? enclosed : 0, is_enclosed && !is_loop ? outside_loops : 0}});
}

/* Its raw values are linked from the last to the first. */
static void propagate_metric(struct batch_walk *walk, uint32_t last_value) {
    struct cost_batch *batch = walk->batch;
    for (uint32_t entry = last_value, earlier; entry; entry = earlier) {
        earlier = batch->next_entries.items[entry];
        add_entry(batch, batch->raw.values.items[entry - 1].context, entry);
    }
    batch->next_entries.count = walk->first_passed;
    batch->passed.count = 0;
    walk->first_cell = batch->cells.count;
    for (size_t group = batch->queue.groups.count; group-- > 0;)
        context_queue_drain(&batch->queue, group, finish_context, walk);
}

static void merge(const uint64_t *left, const uint64_t *middle, const uint64_t *end, uint64_t *to) {
    enum {
        STRIDE = 16
    };
    const uint64_t *right = middle;
    while (left < middle && right < end) {
        /* Often one run has only a few contexts, whose ids in the database are out of turn. */
        for (; end - right > STRIDE && right[STRIDE] < *left; right += STRIDE, to += STRIDE)
            memcpy(to, right, STRIDE * sizeof *to);
        for (; middle - left > STRIDE && left[STRIDE] < *right; left += STRIDE, to += STRIDE)
            memcpy(to, left, STRIDE * sizeof *to);
        bool is_left = *left < *right;
        *to++ = is_left ? *left : *right;
        left += is_left;
        right += !is_left;
    }
    memcpy(to, left, (size_t)(middle - left) * sizeof *to);
    memcpy(to + (middle - left), right, (size_t)(end - right) * sizeof *to);
}

/* The keys rise with the id and then the metric; their low halves are positions of cells. Read
 * backwards, the cells are a sorted run for each metric, so the runs are merged. */
void cost_batch_order(struct cost_batch *batch) {
    size_t count = batch->cells.count;
    ARRAY(size_t) run_ends = {0};
    array_reserve(&batch->order, count);
    array_reserve(&batch->other_order, count);
    uint64_t *keys = batch->order.items;
    uint64_t *merged = batch->other_order.items;
    for (size_t i = 0; i < count; i++) {
        keys[i] = (uint64_t)batch->cells.items[count - 1 - i].context << 32 | (count - 1 - i);
        if (i > 0 && keys[i] < keys[i - 1])
            array_push(&run_ends, i);
    }
    array_push(&run_ends, count);
    size_t *ends = run_ends.items;
    for (size_t runs = run_ends.count; runs > 1; runs = (runs + 1) / 2) {
        for (size_t run = 0, start = 0; run < runs; run += 2) {
            size_t end = ends[MIN(run + 1, runs - 1)];
            merge(keys + start, keys + ends[run], keys + end, merged + start);
            start = ends[run / 2] = end;
        }
        uint64_t *spare = keys;
        keys = merged;
        merged = spare;
    }
    if (keys != batch->order.items)
        memcpy(merged, keys, count * sizeof *keys);
    array_free(&run_ends);
}

void cost_batch_propagate(struct cost_batch *batch, const struct cct *tree,
                          const struct metrics *metrics, const uint32_t *ids) {
    struct batch_walk walk = {batch, tree, ids,
                              .first_passed = (uint32_t)batch->raw.values.count + 1};
    array_extend(&batch->last_entries, cct_size(tree));
    context_queue_fit(&batch->queue, cct_size(tree));
    array_reserve(&batch->next_entries, walk.first_passed);
    batch->cells.count = batch->lists.count = 0;
    buffer_add_u8(&batch->lists, 0); /* no list starts at 0 */

    uint32_t *last_values = allocate(metrics_count(metrics), sizeof *last_values);
    for (uint32_t entry = 1; entry < walk.first_passed; entry++) {
        uint32_t *last = &last_values[batch->raw.values.items[entry - 1].metric];
        batch->next_entries.items[entry] = *last;
        *last = entry;
    }
    for (; walk.metric < metrics_count(metrics); walk.metric++) {
        if (last_values[walk.metric] && metric_is_cost(metrics_get(metrics, walk.metric)))
            propagate_metric(&walk, last_values[walk.metric]);
    }
    free(last_values);
}

void cost_batch_shrink(struct cost_batch *batch) {
    profile_free(&batch->raw);
    array_free(&batch->owners);
    array_free(&batch->passed);
    array_free(&batch->next_entries);
    array_free(&batch->last_entries);
    context_queue_free(&batch->queue);
}

void cost_batch_free(struct cost_batch *batch) {
    cost_batch_shrink(batch);
    array_free(&batch->lists);
    array_free(&batch->cells);
    array_free(&batch->order);
    array_free(&batch->other_order);
}
