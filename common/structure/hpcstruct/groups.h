/* Group files: the XML of a structure file, with G elements around the modules, files and
 * procedures that belong together. A zeroed table is empty; it owns its names. */
#ifndef STRUCTURE_HPCSTRUCT_GROUPS_H
#define STRUCTURE_HPCSTRUCT_GROUPS_H

#include "base/id_map.h"
#include "base/names.h"

/* From the least to the most telling. */
enum group_level {
    GROUP_MODULE,
    GROUP_FILE,
    GROUP_PROCEDURE,
    GROUP_LEVELS,
};

struct group {
    uint32_t name, parent;
};

/* An innermost element of a group. A level that the file does not give has the name 0. */
struct group_member {
    uint32_t names[GROUP_LEVELS];
    uint32_t group;
    uint32_t previous; /* one more than the position of the last member with the same key */
};

struct groups {
    struct names names;
    ARRAY(struct group) list; /* group 0 is none */
    struct id_map children;   /* from parent and name to the group */
    ARRAY(struct group_member) members;
    struct id_map last_members; /* from a key to one more than the position */
    struct buffer path;
    bool has_matched;
};

/* Errors name the file and the line. */
bool groups_read(struct groups *groups, const char *path, struct error *error);

/* The path of the group, such as "solver/setup", valid until the next call; or NULL. A name may be
 * empty. The member that tells most wins, and of two alike the later; one that ends above
 * the level `least` does not count. */
const char *groups_find(struct groups *groups, const char *const names[GROUP_LEVELS],
                        enum group_level least);

void groups_free(struct groups *groups);

#endif
