/* Finds the files that a measurement names, on a machine where they may lie elsewhere: prefix
 * replacements, search directories and the measurement directories. Names going in are valid text
 * (base/text.h); paths coming out are raw, and the caller frees them. Zeroed rules do nothing. */
#ifndef STRUCTURE_PATHS_H
#define STRUCTURE_PATHS_H

#include "base/string_list.h"

struct path_rules {
    struct string_list replacements; /* the old and the new prefix in turn */
    struct string_list directories;  /* searched as they are */
    struct string_list files;        /* all those below recursive ones, ordered by last component */
    struct string_list measurements;
    const char *own_measurement; /* NULL, or the one of them that goes first */
    bool is_foreign;             /* only the measurement and search directories may be looked at */
};

/* OLD=NEW, where \= is a plain '=' and a component * of OLD matches any one. */
bool path_rules_add_replacement(struct path_rules *rules, const char *rule, struct error *error);

/* A last component + or * takes in everything below. */
bool path_rules_add_directory(struct path_rules *rules, const char *directory, struct error *error);

void path_rules_free(struct path_rules *rules);

/* The name after the first replacement that applies, and without a build id. */
char *path_replace(const struct path_rules *rules, const char *name);

/* An existing file that the name stands for, or NULL. If the name has a build id
 * (structure/elf/build_id.h), only that build will do, and perf's cache is searched too. */
char *path_locate(const struct path_rules *rules, const char *name);

/* The same, but only in the search directories: for when a newer build lies at the old path. */
char *path_locate_elsewhere(const struct path_rules *rules, const char *name);

/* For a file that hpcrun keeps inside the measurement directory, such as .../vdso/HASH.vdso, the
 * part that survives a move of that directory; else the whole path without a leading "./". */
const char *path_lasting_part(const char *path);

/* Whether it is such a file. */
bool path_is_in_measurement(const char *path);

enum path_likeness {
    PATHS_UNLIKE,
    PATHS_SAME_TAIL, /* one of the two is relative, and the other ends with it */
    PATHS_SAME,
};

/* Compares their lasting parts. */
enum path_likeness path_compare(const char *left, const char *right);

#endif
