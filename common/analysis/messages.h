/* Who sends how much to whom: the point-to-point messages of a run, by pair of ranks. */
#ifndef ANALYSIS_MESSAGES_H
#define ANALYSIS_MESSAGES_H

#include "analysis/run.h"

struct message_pair {
    struct place place;      /* empty; a table's rows start with one */
    double sender, receiver; /* ranks */
    double count, bytes, mean_bytes;
    double percent; /* of all bytes */
};

struct message_pairs {
    struct message_pair *items;
    size_t count, capacity;
};

/* Each pair that has messages, those with the most bytes first. The caller frees the array. */
struct message_pairs message_pairs_of(const struct run *run);

#endif
