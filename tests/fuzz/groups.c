/* Group files, one in each part. Every member is then looked up. */
#include "fuzz.h"

#include "structure/hpcstruct/groups.h"

static void fuzz(struct bytes input) {
    struct groups groups = {0};
    struct error error;
    bool is_sound = true;
    while (is_sound && input.size)
        is_sound = groups_read(&groups, save("groups", take_part(&input)), &error);
    for (size_t i = 0; is_sound && i < groups.members.count; i++) {
        const char *names[GROUP_LEVELS];
        for (size_t level = 0; level < GROUP_LEVELS; level++)
            names[level] = names_get(&groups.names, groups.members.items[i].names[level]);
        groups_find(&groups, names, GROUP_MODULE);
    }
    groups_free(&groups);
}
