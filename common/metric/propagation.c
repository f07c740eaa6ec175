#include "metric/propagation.h"

/* What a waiting context has so far. The first two are added as one vector, which is slow unless it
 * is aligned. */
struct propagation_node {
    double enclosed;      /* of the children that it encloses */
    double outside_loops; /* the part of that which lies in no further loop */
    double below;         /* of all children */
    double point;
};

const struct value *metric_order_sort(struct metric_order *order, size_t metric_count,
                                      const struct profile *profile) {
    order->ends.count = 0;
    array_extend(&order->ends, metric_count);
    size_t *ends = order->ends.items;
    const struct value *values = profile->values.items;
    bool is_sorted = true;
    for (size_t i = 0; i < profile->values.count; i++) {
        ends[values[i].metric]++;
        is_sorted &= i == 0 || values[i - 1].metric <= values[i].metric;
    }
    for (size_t metric = 0, start = 0; metric < metric_count; metric++) {
        size_t end = start + ends[metric];
        ends[metric] = is_sorted ? end : start;
        start = end;
    }
    if (is_sorted)
        return values;
    array_reserve(&order->sorted, profile->values.count);
    for (size_t i = 0; i < profile->values.count; i++)
        order->sorted.items[ends[values[i].metric]++] = values[i];
    return order->sorted.items;
}

void metric_order_free(struct metric_order *order) {
    array_free(&order->sorted);
    array_free(&order->ends);
}

static inline void mark_waiting(uint64_t *bits, uint64_t *words, uint32_t context) {
    bits[context / 64] |= UINT64_C(1) << context % 64;
    words[context / 4096] |= UINT64_C(1) << context / 64 % 64;
}

static inline unsigned highest_bit(uint64_t word) {
    return 63 - (unsigned)__builtin_clzll(word);
}

static inline bool is_waiting(const uint64_t *bits, uint32_t context) {
    return bits[context / 64] >> context % 64 & 1;
}

/* Gives the contexts from `first` to before `end` their own costs. */
static void add_points(struct propagation *propagation, const struct value *values, size_t count,
                       size_t first, size_t end) {
    uint32_t *slots = propagation->slots.items;
    for (const struct value *value = values; value < values + count; value++) {
        uint32_t context = value->context;
        if (context < first || context >= end)
            continue;
        if (!is_waiting(propagation->waiting.items, context)) {
            mark_waiting(propagation->waiting.items, propagation->waiting_words.items, context);
            if (propagation->free_slots.count) {
                slots[context] = propagation->free_slots.items[--propagation->free_slots.count];
            } else {
                slots[context] = (uint32_t)propagation->nodes.count;
                array_push(&propagation->nodes, (struct propagation_node){0});
            }
        }
        propagation->nodes.items[slots[context]].point += value->cost;
    }
    array_reserve(&propagation->free_slots, propagation->nodes.count + 1);
}

/* Gives a context's cell and hands its costs to its parent, whose node may be the same. Which kind
 * of context comes next cannot be predicted, so the kind selects by arithmetic, not by branches. */
static inline struct cell finish(struct propagation_node *own, struct propagation_node *parent,
                                 const struct scope *scope, uint32_t context, uint32_t metric) {
    struct propagation_node node = *own;
    *own = (struct propagation_node){0};
    bool is_enclosed = scope->relation == RELATION_ENCLOSED;
    bool is_loop = scope->kind == SCOPE_LOOP;
    const double costs[2] = {node.point + node.enclosed, node.point + node.outside_loops};
    double inclusive = node.point + node.below;
    parent->below += inclusive;
    parent->enclosed += costs[0] * is_enclosed;
    parent->outside_loops += costs[1] * (is_enclosed & !is_loop);
    return (struct cell){context, metric, node.point, costs[0], costs[is_loop], inclusive};
}

/* Finishes the waiting contexts among 64, and those that this makes wait there. A parent that did
 * not wait yet takes over the slot of its child. */
static inline void finish_word(struct propagation *propagation, const struct cct *tree,
                               uint32_t word, uint32_t metric) {
    array_reserve(&propagation->cells, propagation->cells.count + 64);
    struct cell *cell = propagation->cells.items + propagation->cells.count;
    uint32_t *free_slot = propagation->free_slots.items + propagation->free_slots.count;
    struct propagation_node *nodes = propagation->nodes.items;
    const struct context *contexts = tree->contexts.items;
    const struct scope *scopes = tree->scopes->list.items;
    uint32_t *slots = propagation->slots.items;
    uint64_t *waiting = propagation->waiting.items;
    uint64_t *waiting_words = propagation->waiting_words.items;
    for (uint64_t bits = waiting[word]; bits;) {
        unsigned bit = highest_bit(bits);
        uint32_t id = word * 64 + bit;
        struct context context = contexts[id];
        bool parent_waits = is_waiting(waiting, context.parent);
        uint32_t own = slots[id];
        uint32_t above = slots[parent_waits ? context.parent : id];
        slots[context.parent] = above;
        *free_slot = own;
        free_slot += parent_waits;
        *cell++ = finish(&nodes[own], &nodes[above], &scopes[context.scope], id, metric);
        mark_waiting(waiting, waiting_words, context.parent);
        bits |= (uint64_t)(context.parent / 64 == word) << context.parent % 64;
        bits &= ~(UINT64_C(1) << bit);
    }
    waiting[word] = 0;
    propagation->cells.count = (size_t)(cell - propagation->cells.items);
    propagation->free_slots.count = (size_t)(free_slot - propagation->free_slots.items);
}

/* The two bit sets are a queue that gives the highest waiting context: all of its children have
 * higher ids, so it is complete. Very many values are added a part of the tree at a time, so that
 * fewer contexts wait at once. */
static void propagate_metric(struct propagation *propagation, const struct cct *tree,
                             const struct value *values, size_t count) {
    enum {
        MANY_VALUES = 1 << 18,
        PARTS = 8,
    };
    uint32_t metric = values[0].metric;
    size_t groups = propagation->waiting_words.count;
    size_t step = count < MANY_VALUES ? groups : groups / PARTS + 1;
    propagation->nodes.count = propagation->free_slots.count = 0;
    for (size_t group = groups; group > 0;) {
        size_t first = group - MIN(group, step);
        add_points(propagation, values, count, first * 4096, group * 4096);
        for (; group > first; group--) {
            uint64_t *words = &propagation->waiting_words.items[group - 1];
            while (*words) {
                unsigned word = highest_bit(*words);
                finish_word(propagation, tree, (uint32_t)(group - 1) * 64 + word, metric);
                *words ^= UINT64_C(1) << word;
            }
        }
    }
}

void propagation_run(struct propagation *propagation, const struct cct *tree,
                     const struct metrics *metrics, const struct profile *profile) {
    array_reserve(&propagation->slots, cct_size(tree));
    array_extend(&propagation->waiting, cct_size(tree) / 64 + 1);
    array_extend(&propagation->waiting_words, propagation->waiting.count / 64 + 1);
    const struct value *values =
        metric_order_sort(&propagation->order, metrics_count(metrics), profile);
    propagation->cells.count = 0;
    size_t start = 0;
    for (uint32_t metric = 0; metric < metrics_count(metrics); metric++) {
        size_t end = propagation->order.ends.items[metric];
        if (end > start && metric_is_cost(metrics_get(metrics, metric)))
            propagate_metric(propagation, tree, values + start, end - start);
        start = end;
    }
}

void propagation_free(struct propagation *propagation) {
    array_free(&propagation->cells);
    array_free(&propagation->nodes);
    array_free(&propagation->slots);
    array_free(&propagation->free_slots);
    array_free(&propagation->waiting);
    array_free(&propagation->waiting_words);
    metric_order_free(&propagation->order);
}
