#include "metric/propagation.h"

/* What is on its way up. All zero between runs. */
struct propagation_node {
    double enclosed;      /* of the children that it encloses */
    double outside_loops; /* the part of that which lies in no further loop */
    double below;         /* of all children */
};

struct propagation_link {
    uint32_t parent;
    bool is_enclosed, is_loop;
};

static void follow_tree(struct propagation *propagation, const struct cct *tree) {
    uint32_t context = (uint32_t)propagation->nodes.count;
    array_extend(&propagation->nodes, cct_size(tree));
    array_extend(&propagation->points, cct_size(tree));
    array_extend(&propagation->waiting, cct_size(tree) / 64 + 1);
    array_extend(&propagation->waiting_words, propagation->waiting.count / 64 + 1);
    for (; context < cct_size(tree); context++) {
        const struct scope *scope = cct_scope(tree, context);
        array_push(&propagation->links,
                   (struct propagation_link){cct_parent(tree, context),
                                             scope->relation == RELATION_ENCLOSED,
                                             scope->kind == SCOPE_LOOP});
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

static inline void mark_waiting(uint64_t *bits, uint64_t *words, uint32_t context) {
    bits[context / 64] |= UINT64_C(1) << context % 64;
    words[context / 4096] |= UINT64_C(1) << context / 64 % 64;
}

static inline unsigned highest_bit(uint64_t word) {
    return 63 - (unsigned)__builtin_clzll(word);
}

/* Gives a context's cell and hands its costs to its parent. Which kind of context comes next cannot
 * be predicted, so the kind selects by arithmetic and not by branches. */
static inline struct cell finish(struct propagation_node *nodes, struct propagation_link link,
                                 double point, uint32_t context, uint32_t metric) {
    struct propagation_node node = nodes[context];
    const double own[2] = {point + node.enclosed, point + node.outside_loops};
    double inclusive = point + node.below;
    struct propagation_node *parent = &nodes[link.parent];
    parent->below += inclusive;
    parent->enclosed += own[0] * link.is_enclosed;
    parent->outside_loops += own[1] * (link.is_enclosed & !link.is_loop);
    nodes[context] = (struct propagation_node){0}; /* last, as the root is its own parent */
    return (struct cell){context, metric, point, own[0], own[link.is_loop], inclusive};
}

/* Finishes the waiting contexts among 64, and those that this makes wait there. */
static inline void finish_word(struct propagation *propagation, uint32_t word, uint32_t metric) {
    array_reserve(&propagation->cells, propagation->cells.count + 64);
    struct cell *cell = propagation->cells.items + propagation->cells.count;
    struct propagation_node *nodes = propagation->nodes.items;
    const struct propagation_link *links = propagation->links.items;
    double *points = propagation->points.items;
    uint64_t *waiting = propagation->waiting.items;
    uint64_t *waiting_words = propagation->waiting_words.items;
    for (uint64_t bits = waiting[word]; bits;) {
        unsigned bit = highest_bit(bits);
        struct propagation_link link = links[word * 64 + bit];
        *cell++ = finish(nodes, link, points[word * 64 + bit], word * 64 + bit, metric);
        points[word * 64 + bit] = 0;
        mark_waiting(waiting, waiting_words, link.parent);
        bits |= (uint64_t)(link.parent / 64 == word) << link.parent % 64;
        bits &= ~(UINT64_C(1) << bit);
    }
    waiting[word] = 0;
    propagation->cells.count = (size_t)(cell - propagation->cells.items);
}

/* The two bit sets are a queue that gives the highest waiting context: all of its children have
 * higher ids, so it is complete. */
static void finish_waiting(struct propagation *propagation, uint32_t metric) {
    for (uint32_t group = (uint32_t)propagation->waiting_words.count; group-- > 0;) {
        uint64_t *words = &propagation->waiting_words.items[group];
        while (*words) {
            unsigned word = highest_bit(*words);
            finish_word(propagation, group * 64 + word, metric);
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
                propagation->points.items[value->context] += value->cost;
                mark_waiting(propagation->waiting.items, propagation->waiting_words.items,
                             value->context);
            }
            finish_waiting(propagation, metric);
        }
        start = end;
    }
}

void propagation_free(struct propagation *propagation) {
    array_free(&propagation->cells);
    array_free(&propagation->nodes);
    array_free(&propagation->links);
    array_free(&propagation->points);
    array_free(&propagation->waiting);
    array_free(&propagation->waiting_words);
    array_free(&propagation->sorted);
    array_free(&propagation->metric_ends);
}
