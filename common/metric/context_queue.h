/* Contexts that wait for their costs to be passed up. The highest is complete, since all of its
 * children have higher ids. A zeroed queue is empty; it owns its arrays. */
#ifndef METRIC_CONTEXT_QUEUE_H
#define METRIC_CONTEXT_QUEUE_H

#include "base/memory.h"

enum {
    QUEUE_GROUP_SIZE = 64 * 64 /* contexts */
};

struct context_queue {
    ARRAY(uint64_t) words;  /* a bit for each context */
    ARRAY(uint64_t) groups; /* a bit for each word */
};

static inline void context_queue_fit(struct context_queue *queue, size_t context_count) {
    array_extend(&queue->words, context_count / 64 + 1);
    array_extend(&queue->groups, context_count / QUEUE_GROUP_SIZE + 1);
}

static inline void context_queue_add(struct context_queue *queue, uint32_t context) {
    queue->words.items[context / 64] |= UINT64_C(1) << context % 64;
    queue->groups.items[context / QUEUE_GROUP_SIZE] |= UINT64_C(1) << context / 64 % 64;
}

/* Removes the context, and the higher ones up to the next multiple of 64. */
static inline void context_queue_remove_from(struct context_queue *queue, uint32_t context) {
    queue->words.items[context / 64] &= (UINT64_C(1) << context % 64) - 1;
}

/* Calls `finish` with the highest context of the group until it has none. That must remove it. */
static ALWAYS_INLINE void context_queue_drain(struct context_queue *queue, size_t group,
                                              void (*finish)(void *argument, uint32_t context),
                                              void *argument) {
    for (uint64_t *used = &queue->groups.items[group]; *used;) {
        unsigned bit = 63 - (unsigned)__builtin_clzll(*used);
        uint32_t word = (uint32_t)group * 64 + bit;
        for (const uint64_t *bits = &queue->words.items[word]; *bits;)
            finish(argument, word * 64 + 63 - (unsigned)__builtin_clzll(*bits));
        *used ^= UINT64_C(1) << bit;
    }
}

static inline void context_queue_free(struct context_queue *queue) {
    array_free(&queue->words);
    array_free(&queue->groups);
}

#endif
