#include "metric/propagation.h"

/* What is on its way up. All zero between runs. */
struct propagation_node {
    double point;
    double enclosed;      /* of the children that it encloses */
    double outside_loops; /* the part of that which lies in no further loop */
    double below;         /* of all children */
    uint32_t parent;
    bool is_enclosed, is_loop;
};

static void follow_tree(struct propagation *propagation, const struct cct *tree) {
    uint32_t context = (uint32_t)propagation->nodes.count;
    array_extend(&propagation->nodes, cct_size(tree));
    array_extend(&propagation->waiting, cct_size(tree) / 64 + 1);
    array_extend(&propagation->waiting_words, propagation->waiting.count / 64 + 1);
    for (; context < cct_size(tree); context++) {
        struct propagation_node *node = &propagation->nodes.items[context];
        const struct scope *scope = cct_scope(tree, context);
        node->parent = cct_parent(tree, context);
        node->is_enclosed = scope->relation == RELATION_ENCLOSED;
        node->is_loop = scope->kind == SCOPE_LOOP;
    }
}

/* A counting sort; afterwards metric m ends at metric_ends[m]. */
static void sort_by_metric(struct propagation *propagation, size_t metric_count,
                           const struct profile *profile) {
    propagation->metric_ends.count = 0;
    array_extend(&propagation->metric_ends, metric_count + 1);
    array_reserve(&propagation->sorted, profile->values.count);
    size_t *ends = propagation->metric_ends.items;
    const struct value *values = profile->values.items;
    for (size_t i = 0; i < profile->values.count; i++)
        ends[values[i].metric + 1]++;
    for (size_t metric = 0; metric < metric_count; metric++)
        ends[metric + 1] += ends[metric];
    for (size_t i = 0; i < profile->values.count; i++)
        propagation->sorted.items[ends[values[i].metric]++] = values[i];
}

static inline void mark_waiting(struct propagation *propagation, uint32_t context) {
    propagation->waiting.items[context / 64] |= UINT64_C(1) << context % 64;
    propagation->waiting_words.items[context / 4096] |= UINT64_C(1) << context / 64 % 64;
}

static inline unsigned highest_bit(uint64_t word) {
    return 63 - (unsigned)__builtin_clzll(word);
}

/* Emits a context's cell and hands its costs to its parent. */
static inline void finish(struct propagation *propagation, uint32_t context, uint32_t metric) {
    struct propagation_node *node = &propagation->nodes.items[context];
    double function = node->point + node->enclosed;
    double outside_loops = node->point + node->outside_loops;
    double inclusive = node->point + node->below;
    array_push(&propagation->cells,
               (struct cell){context, metric, node->point, function,
                             node->is_loop ? outside_loops : function, inclusive});
    node->point = node->enclosed = node->outside_loops = node->below = 0;
    if (context == CCT_ROOT)
        return;
    struct propagation_node *parent = &propagation->nodes.items[node->parent];
    parent->below += inclusive;
    if (node->is_enclosed) {
        parent->enclosed += function;
        parent->outside_loops += node->is_loop ? 0 : outside_loops;
    }
    mark_waiting(propagation, node->parent);
}

/* The two bit sets are a queue that gives the highest waiting context: all of its children have
 * higher ids, so it is complete. */
static void finish_waiting(struct propagation *propagation, uint32_t metric) {
    for (size_t group = propagation->waiting_words.count; group-- > 0;) {
        uint64_t *words = &propagation->waiting_words.items[group];
        while (*words) {
            unsigned word = highest_bit(*words);
            size_t position = group * 64 + word;
            uint64_t *bits = &propagation->waiting.items[position];
            while (*bits) {
                unsigned bit = highest_bit(*bits);
                *bits ^= UINT64_C(1) << bit;
                finish(propagation, (uint32_t)(position * 64 + bit), metric);
            }
            *words ^= UINT64_C(1) << word;
        }
    }
}

void propagation_run(struct propagation *propagation, const struct cct *tree,
                     const struct metrics *metrics, const struct profile *profile) {
    follow_tree(propagation, tree);
    sort_by_metric(propagation, metrics_count(metrics), profile);
    propagation->cells.count = 0;
    size_t start = 0;
    for (uint32_t metric = 0; metric < metrics_count(metrics); metric++) {
        size_t end = propagation->metric_ends.items[metric];
        if (end > start && metric_is_cost(metrics_get(metrics, metric))) {
            for (size_t i = start; i < end; i++) {
                const struct value *value = &propagation->sorted.items[i];
                propagation->nodes.items[value->context].point += value->cost;
                mark_waiting(propagation, value->context);
            }
            finish_waiting(propagation, metric);
        }
        start = end;
    }
}

void propagation_free(struct propagation *propagation) {
    array_free(&propagation->cells);
    array_free(&propagation->nodes);
    array_free(&propagation->waiting);
    array_free(&propagation->waiting_words);
    array_free(&propagation->sorted);
    array_free(&propagation->metric_ends);
}
