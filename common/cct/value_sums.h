/* Adds costs up, so that each pair of context and metric has one value. Zeroed sums are empty; they
 * own their parts. */
#ifndef CCT_VALUE_SUMS_H
#define CCT_VALUE_SUMS_H

#include "base/id_map.h"
#include "cct/profile.h"

struct value_sums {
    struct profile profile; /* has only values, in order of first use */
    struct id_map numbers;  /* from context and metric to position + 1 */
};

static inline void value_sums_add(struct value_sums *sums, const struct value *value) {
    bool is_new;
    uint32_t number =
        id_map_number(&sums->numbers, id_map_key(value->context, value->metric), &is_new);
    if (is_new)
        profile_add_cost(&sums->profile, value->context, value->metric, 0);
    sums->profile.values.items[number - 1].cost += value->cost;
}

static inline void value_sums_clear(struct value_sums *sums) {
    sums->profile.values.count = 0;
    id_map_clear(&sums->numbers);
}

static inline void value_sums_free(struct value_sums *sums) {
    profile_free(&sums->profile);
    id_map_free(&sums->numbers);
}

#endif
