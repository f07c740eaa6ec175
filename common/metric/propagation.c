#include "metric/propagation.h"

/* What a waiting context has so far. */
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

/* Makes the context wait, if it does not yet. */
static inline struct propagation_node *node_of(struct propagation *propagation, uint32_t context) {
    uint32_t *slot = &propagation->slots.items[context];
    if (!*slot) {
        context_queue_add(&propagation->queue, context);
        if (propagation->free_slots.count) {
            *slot = propagation->free_slots.items[--propagation->free_slots.count];
        } else {
            *slot = (uint32_t)propagation->nodes.count;
            array_push(&propagation->nodes, (struct propagation_node){0});
        }
    }
    return &propagation->nodes.items[*slot];
}

/* Gives the contexts from `first` to before `end` their own costs. */
static void add_points(struct propagation *propagation, const struct value *values, size_t count,
                       size_t first, size_t end) {
    for (const struct value *value = values; value < values + count; value++) {
        if (value->context >= first && value->context < end)
            node_of(propagation, value->context)->point += value->cost;
    }
}

/* Takes what the context has so far, and frees its slot. */
static inline struct propagation_node take_node(struct propagation *propagation, uint32_t context) {
    uint32_t slot = propagation->slots.items[context];
    struct propagation_node node = propagation->nodes.items[slot];
    propagation->nodes.items[slot] = (struct propagation_node){0};
    propagation->slots.items[context] = 0;
    array_push(&propagation->free_slots, slot);
    return node;
}

struct metric_walk {
    struct propagation *propagation;
    const struct cct *tree;
    uint32_t metric;
};

/* Finishes a waiting context, and then its parent for as long as that has the id before, and so no
 * child left. The costs go up such a chain of calls without ever being stored. */
static inline void finish_chain(void *argument, uint32_t id) {
    const struct metric_walk *walk = argument;
    struct propagation *propagation = walk->propagation;
    const struct cct *tree = walk->tree;
    uint32_t metric = walk->metric;
    array_reserve(&propagation->cells, propagation->cells.count + 64);
    struct cell *cell = propagation->cells.items + propagation->cells.count;
    const struct context *contexts = tree->contexts.items;
    const uint32_t *slots = propagation->slots.items;
    double enclosed = 0;
    double outside_loops = 0;
    double below = 0;
    for (;; id--) {
        double point = 0;
        if (slots[id]) {
            struct propagation_node node = take_node(propagation, id);
            point = node.point;
            enclosed = point + (node.enclosed + enclosed);
            outside_loops = point + (node.outside_loops + outside_loops);
            below = point + (node.below + below);
        }
        *cell = (struct cell){id, metric, point, enclosed, enclosed, below};
        if (bits_of_double(enclosed) | bits_of_double(outside_loops)) {
            const struct scope *scope = cct_scope(tree, id);
            if (scope->kind == SCOPE_LOOP) {
                cell->exclusive = outside_loops;
                outside_loops = 0;
            }
            if (scope->relation != RELATION_ENCLOSED)
                enclosed = outside_loops = 0;
        }
        cell++;
        if (contexts[id].parent + 1 != id || id % 64 == 0)
            break;
    }
    propagation->cells.count = (size_t)(cell - propagation->cells.items);
    context_queue_remove_from(&propagation->queue, id);
    if (id == CCT_ROOT)
        return;
    struct propagation_node *parent = node_of(propagation, contexts[id].parent);
    parent->enclosed += enclosed;
    parent->outside_loops += outside_loops;
    parent->below += below;
}

/* Very many values are added a part of the tree at a time, so that
 * fewer contexts wait at once. */
static void propagate_metric(struct propagation *propagation, const struct cct *tree,
                             const struct value *values, size_t count) {
    enum {
        MANY_VALUES = 1 << 18,
        PARTS = 8,
    };
    struct metric_walk walk = {propagation, tree, values[0].metric};
    size_t groups = propagation->queue.groups.count;
    size_t step = count < MANY_VALUES ? groups : groups / PARTS + 1;
    propagation->nodes.count = propagation->free_slots.count = 0;
    array_extend(&propagation->nodes, 1); /* slot 0 stands for none */
    for (size_t group = groups; group > 0;) {
        size_t first = group - MIN(group, step);
        add_points(propagation, values, count, first * QUEUE_GROUP_SIZE, group * QUEUE_GROUP_SIZE);
        while (group > first)
            context_queue_drain(&propagation->queue, --group, finish_chain, &walk);
    }
}

void propagation_run(struct propagation *propagation, const struct cct *tree,
                     const struct metrics *metrics, const struct profile *profile) {
    array_extend(&propagation->slots, cct_size(tree));
    context_queue_fit(&propagation->queue, cct_size(tree));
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
    context_queue_free(&propagation->queue);
    metric_order_free(&propagation->order);
}
