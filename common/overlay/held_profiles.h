/* Profiles that wait for the end of the input. Their values and trace links lie in a spool, so that
 * memory follows the tree. A zeroed list is empty. */
#ifndef OVERLAY_HELD_PROFILES_H
#define OVERLAY_HELD_PROFILES_H

#include "cct/spooled_values.h"

struct held_profile {
    struct profile rest; /* without values and trace links */
    struct spooled_values values, links;
    size_t contexts; /* how many the tree had when the profile came */
};

struct held_profiles {
    ARRAY(struct held_profile) list;
    struct spool spool;
};

/* Leaves the profile empty. */
bool held_profiles_add(struct held_profiles *held, struct profile *profile, size_t contexts,
                       struct error *error);

/* Replaces the values and trace links of `profile` by those of a held one. */
bool held_profiles_peek(const struct held_profiles *held, size_t number, struct profile *profile,
                        struct error *error);

/* Replaces all of `profile` by a held one, which is then gone. */
bool held_profiles_take(struct held_profiles *held, size_t number, struct profile *profile,
                        struct error *error);

void held_profiles_free(struct held_profiles *held);

#endif
