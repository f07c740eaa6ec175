#include "metric/propagation.h"

/* A counting sort, unless they are in order. Afterwards metric m ends at metric_ends[m]. */
static const struct value *sort_by_metric(struct propagation *propagation, size_t metric_count,
                                          const struct profile *profile) {
    propagation->metric_ends.count = 0;
    array_extend(&propagation->metric_ends, metric_count);
    size_t *ends = propagation->metric_ends.items;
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
    array_reserve(&propagation->sorted, profile->values.count);
    for (size_t i = 0; i < profile->values.count; i++)
        propagation->sorted.items[ends[values[i].metric]++] = values[i];
    return propagation->sorted.items;
}

static inline void mark_waiting(uint64_t *bits, uint64_t *words, uint32_t context) {
    bits[context / 64] |= UINT64_C(1) << context % 64;
    words[context / 4096] |= UINT64_C(1) << context / 64 % 64;
}

static inline unsigned highest_bit(uint64_t word) {
    return 63 - (unsigned)__builtin_clzll(word);
}

/* Adds empty cells for the waiting contexts among 64, and for those that this makes wait there. */
static inline void add_cells_of_word(struct propagation *propagation, const struct cct *tree,
                                     uint32_t word, uint32_t metric, size_t first) {
    array_reserve(&propagation->cells, propagation->cells.count + 64);
    struct cell *cells = propagation->cells.items + first;
    uint32_t position = (uint32_t)(propagation->cells.count - first);
    const struct context *contexts = tree->contexts.items;
    uint32_t *positions = propagation->positions.items;
    uint64_t *waiting = propagation->waiting.items;
    uint64_t *waiting_words = propagation->waiting_words.items;
    for (uint64_t bits = waiting[word]; bits;) {
        unsigned bit = highest_bit(bits);
        uint32_t context = word * 64 + bit;
        uint32_t parent = contexts[context].parent;
        cells[position] = (struct cell){.context = context, .metric = metric};
        positions[context] = position++;
        mark_waiting(waiting, waiting_words, parent);
        bits |= (uint64_t)(parent / 64 == word) << parent % 64;
        bits &= ~(UINT64_C(1) << bit);
    }
    waiting[word] = 0;
    propagation->cells.count = first + position;
}

/* The two bit sets are a queue that gives the highest waiting context, whose parent then waits. */
static void add_cells(struct propagation *propagation, const struct cct *tree, uint32_t metric) {
    size_t first = propagation->cells.count;
    for (uint32_t group = (uint32_t)propagation->waiting_words.count; group-- > 0;) {
        uint64_t *words = &propagation->waiting_words.items[group];
        while (*words) {
            unsigned word = highest_bit(*words);
            add_cells_of_word(propagation, tree, group * 64 + word, metric, first);
            *words ^= UINT64_C(1) << word;
        }
    }
}

/* Children come before their parent. Until its turn a cell has only what they handed up, and its
 * `exclusive` is the part of `function` that lies in no further loop. Which kind of context comes
 * next cannot be predicted, so the kind selects by arithmetic and not by branches. */
static void hand_up(struct cell *cells, size_t count, const struct cct *tree,
                    const uint32_t *positions) {
    const struct context *contexts = tree->contexts.items;
    const struct scope *scopes = tree->scopes->list.items;
    for (struct cell *cell = cells; cell < cells + count; cell++) {
        struct context context = contexts[cell->context];
        bool is_enclosed = scopes[context.scope].relation == RELATION_ENCLOSED;
        bool is_loop = scopes[context.scope].kind == SCOPE_LOOP;
        const double own[2] = {cell->point + cell->function, cell->point + cell->exclusive};
        double inclusive = cell->point + cell->inclusive;
        struct cell *parent = &cells[positions[context.parent]];
        parent->inclusive += inclusive;
        parent->function += own[0] * is_enclosed;
        parent->exclusive += own[1] * (is_enclosed & !is_loop);
        cell->function = own[0]; /* last, as the root is its own parent */
        cell->exclusive = own[is_loop];
        cell->inclusive = inclusive;
    }
}

static void propagate_metric(struct propagation *propagation, const struct cct *tree,
                             const struct value *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        mark_waiting(propagation->waiting.items, propagation->waiting_words.items,
                     values[i].context);
    size_t first = propagation->cells.count;
    add_cells(propagation, tree, values[0].metric);
    struct cell *cells = propagation->cells.items + first;
    const uint32_t *positions = propagation->positions.items;
    for (size_t i = 0; i < count; i++)
        cells[positions[values[i].context]].point += values[i].cost;
    hand_up(cells, propagation->cells.count - first, tree, positions);
}

void propagation_run(struct propagation *propagation, const struct cct *tree,
                     const struct metrics *metrics, const struct profile *profile) {
    array_reserve(&propagation->positions, cct_size(tree));
    array_extend(&propagation->waiting, cct_size(tree) / 64 + 1);
    array_extend(&propagation->waiting_words, propagation->waiting.count / 64 + 1);
    const struct value *values = sort_by_metric(propagation, metrics_count(metrics), profile);
    propagation->cells.count = 0;
    size_t start = 0;
    for (uint32_t metric = 0; metric < metrics_count(metrics); metric++) {
        size_t end = propagation->metric_ends.items[metric];
        if (end > start && metric_is_cost(metrics_get(metrics, metric)))
            propagate_metric(propagation, tree, values + start, end - start);
        start = end;
    }
}

void propagation_free(struct propagation *propagation) {
    array_free(&propagation->cells);
    array_free(&propagation->positions);
    array_free(&propagation->waiting);
    array_free(&propagation->waiting_words);
    array_free(&propagation->sorted);
    array_free(&propagation->metric_ends);
}
