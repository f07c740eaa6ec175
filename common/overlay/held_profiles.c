#include "overlay/held_profiles.h"

/* The arrays of values and links stay where they are, to be used again. */
static void swap_the_rest(struct profile *left, struct profile *right) {
    struct profile old_left = *left;
    struct profile old_right = *right;
    *left = old_right;
    left->values = old_left.values;
    left->trace_links = old_left.trace_links;
    *right = old_left;
    right->values = old_right.values;
    right->trace_links = old_right.trace_links;
}

bool held_profiles_add(struct held_profiles *held, struct profile *profile, size_t contexts,
                       struct error *error) {
    array_push(&held->list, (struct held_profile){.contexts = contexts});
    struct held_profile *added = &array_last(&held->list);
    held->spool.memory_limit = spool_room_beside(contexts);
    bool done = spool_store_values(&held->spool, profile, &added->values, error) &&
                spool_store_links(&held->spool, profile, &added->links, error);
    swap_the_rest(profile, &added->rest);
    profile_clear(profile);
    return done;
}

bool held_profiles_peek(const struct held_profiles *held, size_t number, struct profile *profile,
                        struct error *error) {
    const struct held_profile *stored = &held->list.items[number];
    profile->values.count = 0;
    return spool_load_values(&held->spool, stored->values, profile, error) &&
           spool_load_links(&held->spool, stored->links, profile, error);
}

bool held_profiles_take(struct held_profiles *held, size_t number, struct profile *profile,
                        struct error *error) {
    struct profile *rest = &held->list.items[number].rest;
    swap_the_rest(profile, rest);
    profile_free(rest);
    return held_profiles_peek(held, number, profile, error);
}

void held_profiles_free(struct held_profiles *held) {
    for (size_t i = 0; i < held->list.count; i++)
        profile_free(&held->list.items[i].rest);
    array_free(&held->list);
    spool_close(&held->spool);
}
