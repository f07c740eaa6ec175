/* The values or the trace links of a profile, kept in a spool until the tree and the metrics are
 * final. */
#ifndef CCT_SPOOLED_VALUES_H
#define CCT_SPOOLED_VALUES_H

#include "base/spool.h"
#include "cct/profile.h"

/* The memory limit for a spool of values: what the tree leaves of a budget. A run of a thousand
 * ranks then needs no temporary file, and a large tree gets no larger. */
static inline size_t spool_room_beside(size_t context_count) {
    enum {
        BUDGET = 40 << 20,
        BYTES_PER_CONTEXT = 256,
    };
    return BUDGET - MIN(context_count * BYTES_PER_CONTEXT, BUDGET);
}

struct spooled_values {
    uint64_t position;
    size_t count;
};

static inline bool spool_store_values(struct spool *spool, const struct profile *profile,
                                      struct spooled_values *stored, struct error *error) {
    *stored = (struct spooled_values){spool->size, profile->values.count};
    struct bytes bytes = {(const uint8_t *)profile->values.items,
                          stored->count * sizeof(struct value)};
    return spool_append(spool, bytes, error);
}

/* Appends them to the profile's values. Safe from several threads. */
static inline bool spool_load_values(const struct spool *spool, struct spooled_values stored,
                                     struct profile *profile, struct error *error) {
    size_t first = profile->values.count;
    array_reserve(&profile->values, first + stored.count);
    profile->values.count += stored.count;
    return spool_read(spool, stored.position, profile->values.items + first,
                      stored.count * sizeof(struct value), error);
}

static inline bool spool_store_links(struct spool *spool, const struct profile *profile,
                                     struct spooled_values *stored, struct error *error) {
    *stored = (struct spooled_values){spool->size, profile->trace_links.count};
    struct bytes bytes = {(const uint8_t *)profile->trace_links.items,
                          stored->count * sizeof(struct trace_link)};
    return spool_append(spool, bytes, error);
}

/* Replaces the profile's links. Safe from several threads. */
static inline bool spool_load_links(const struct spool *spool, struct spooled_values stored,
                                    struct profile *profile, struct error *error) {
    array_reserve(&profile->trace_links, stored.count);
    profile->trace_links.count = stored.count;
    return spool_read(spool, stored.position, profile->trace_links.items,
                      stored.count * sizeof(struct trace_link), error);
}

#endif
