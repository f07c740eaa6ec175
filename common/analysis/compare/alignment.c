#include "analysis/compare/alignment.h"

#include "base/id_map.h"
#include "base/memory.h"

#include <math.h>

/* The best alignment has the greatest score. A pair scores by its samples, up to a limit, and by
 * how alike its costs are. So an item of a few samples is never taken to have moved by itself. */
static const double MOST_SAMPLES = 8;
static const double UNLIKE_SHARE = 0.4; /* of the score, which even very different costs get */
static const double MOVE_PENALTY = 3;
static const double DISTANCE_BONUS = 1;   /* for two pairs that have kept their distance */
static const double SMALL_PENALTY = 0.01; /* for moving with its origin */

enum {
    MOST_PAIRS = 1 << 22,
};

/* The best alignment that ends in some pair. Pairs are numbered from 1. */
struct alignment {
    double score;
    uint32_t last;
};

static double score_of_pair(const struct aligned_item *a, const struct aligned_item *b) {
    double likeness = fmin(a->cost, b->cost) / fmax(a->cost, b->cost);
    double samples = fmin(fmin(a->samples, b->samples), MOST_SAMPLES);
    return samples * (UNLIKE_SHARE + (1 - UNLIKE_SHARE) * likeness * likeness);
}

static struct alignment better(struct alignment a, struct alignment b) {
    return b.score > a.score ? b : a;
}

/* A compiler may give a loop any line of its body, such as that of a loop which it has unrolled. */
static double move_penalty(const struct aligned_item *a, const struct aligned_item *b) {
    return a->depth == b->depth ? MOVE_PENALTY : INFINITY;
}

/* An alignment starts for nothing if the item has stayed, or has moved with its origin. */
static double first_penalty(const struct aligned_item *a, const struct aligned_item *b) {
    int64_t shift = b->position - a->position;
    if (shift == 0)
        return 0;
    bool has_starts = a->origin && b->origin;
    bool moves_along = has_starts && shift == (int64_t)b->origin - a->origin;
    return moves_along ? SMALL_PENALTY : move_penalty(a, b);
}

/* A pair follows either the latest pair of the same shift, or at a price the best of all that lie
 * before it on both sides. */
void align_items(const struct aligned_items *a, const struct aligned_items *b, uint32_t *partners) {
    if (!a->count || !b->count || a->count * b->count > MOST_PAIRS)
        return;
    uint32_t *previous = allocate(a->count * b->count + 1, sizeof *previous);
    struct alignment *best_before = allocate(b->count + 1, sizeof *best_before); /* by B's item */
    struct id_map shifts = {0};
    ARRAY(struct alignment) of_shift = {0};
    for (size_t i = 0; i < a->count; i++) {
        for (size_t j = b->count; j-- > 0;) {
            uint32_t pair = (uint32_t)(i * b->count + j + 1);
            uint64_t shift = (uint64_t)(b->items[j].position - a->items[i].position);
            uint32_t slot = id_map_number(&shifts, shift, NULL);
            array_extend(&of_shift, slot + 1);
            struct alignment best = {-first_penalty(&a->items[i], &b->items[j]), 0};
            double penalty = move_penalty(&a->items[i], &b->items[j]);
            best = better(best,
                          (struct alignment){best_before[j].score - penalty, best_before[j].last});
            if (of_shift.items[slot].last)
                best = better(best, (struct alignment){of_shift.items[slot].score + DISTANCE_BONUS,
                                                       of_shift.items[slot].last});
            previous[pair] = best.last;
            best = (struct alignment){best.score + score_of_pair(&a->items[i], &b->items[j]), pair};
            of_shift.items[slot] = best;
            best_before[j + 1] = better(best_before[j + 1], best);
        }
        for (size_t j = 1; j <= b->count; j++)
            best_before[j] = better(best_before[j], best_before[j - 1]);
    }
    for (uint32_t pair = best_before[b->count].last; pair; pair = previous[pair]) {
        uint32_t id_a = a->items[(pair - 1) / b->count].id;
        uint32_t id_b = b->items[(pair - 1) % b->count].id;
        partners[id_a] = id_b;
        partners[id_b] = id_a;
    }
    free(previous);
    free(best_before);
    id_map_free(&shifts);
    array_free(&of_shift);
}
