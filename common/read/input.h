/* Finding the files that hpc-read takes, and the codec of each. */
#ifndef READ_INPUT_H
#define READ_INPUT_H

#include "base/id_map.h"
#include "base/string_list.h"
#include "format/input_format.h"
#include "stream/dataset.h"
#include "structure/paths.h"

struct input {
    char *path;                        /* absolute, or "-" */
    const struct input_format *format; /* NULL if the contents must tell */
    struct input_order order;
    const char *run; /* borrowed: at first its directory, or NULL for a pipe; see read/runs.h */
    struct string_list parts;            /* further files of the same profile */
    bool has_siblings, has_rank_in_name; /* see read/runs.h */
    bool is_run_named;                   /* by the user, which overrules what the input says */

    /* Of a database, whose `path` is that of its main file. */
    const char *directory; /* borrowed from the list */
};

/* A zeroed list is empty; it owns its strings, and lasts as long as the process. */
struct inputs {
    ARRAY(struct input) files;
    ARRAY(struct input) databases;   /* in the order given, each once */
    bool has_measurements;           /* in any shard; set by inputs_select() */
    struct string_list directories;  /* those that hold the files; absolute */
    struct id_map directory_numbers; /* from the hash of a path to its position + 1 */
};

/* The format of the database that a directory is, or whose main file a regular file is; or NULL. */
const struct input_format *database_format_of_directory(const char *path);
const struct input_format *database_format_of_file(const char *path);

/* Adds a file, or the profiles in a directory, or else the database that it must be. */
bool inputs_add(struct inputs *inputs, const char *path, struct error *error);

/* Adds the paths in a file that has one on each line. */
bool inputs_add_listed(struct inputs *inputs, const char *list_path, struct error *error);

/* Keeps the files of one shard, in order and each once. */
void inputs_select(struct inputs *inputs, const struct measurement *share);

/* `directory` is one of the list's own. */
bool inputs_have_database_in(const struct inputs *inputs, const char *directory);

/* What messages call a path. */
const char *input_name(const char *path);

#endif
