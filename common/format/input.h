/* The formats that hpc-read takes, and finding their files. To add a format, write its codec and
 * list it in input.c. */
#ifndef FORMAT_INPUT_H
#define FORMAT_INPUT_H

#include "base/id_map.h"
#include "base/string_list.h"
#include "format/decoded.h"

/* Inputs are read in this order, most significant first. */
struct input_order {
    uint64_t rank, thread, host, pid, generation;
};

/* How a file stands to the one before it in the order. */
enum input_join {
    INPUT_APART,
    INPUT_FOLLOWS, /* both hold parts of one profile */
    INPUT_LEADS,   /* and the later one is to be decoded first */
};

struct input_format {
    /* Whether a directory's entry of this name is a file to read, and its place in the order as far
     * as the name tells. NULL for a format whose files must be named one by one. */
    bool (*claims_name)(const char *name, struct input_order *order);

    /* Whether a file of this name is one that the codec finds by itself, so that a pattern which
     * also matches it does no harm. May be NULL. */
    bool (*is_companion)(const char *name);

    /* For a format that spreads a profile over files, else NULL: whether a subdirectory holds such
     * files, and which belong together. They are decoded in turn into the same struct. */
    bool (*claims_directory)(const char *name);
    enum input_join (*join)(const char *earlier, const char *later);

    /* Whether a file that was named, or standard input, is of this format. */
    bool (*recognizes)(struct bytes contents);

    /* Errors need not name the file. `path` is "-" for standard input. */
    bool (*decode)(struct decoded *decoded, const char *path, struct bytes contents,
                   struct error *error);
};

struct input {
    char *path;                        /* absolute, or "-" */
    const struct input_format *format; /* NULL if the contents must tell */
    struct input_order order;
    struct string_list parts; /* further files of the same profile */
};

/* A zeroed list is empty; it owns its strings, and lasts as long as the process. */
struct inputs {
    ARRAY(struct input) files;
    struct string_list directories;  /* those that hold the files; absolute */
    struct id_map directory_numbers; /* from the hash of a path to its position + 1 */
};

/* Adds a file, or the profiles in a directory, which must have some. */
bool inputs_add(struct inputs *inputs, const char *path, struct error *error);

/* Adds the paths in a file that has one on each line. */
bool inputs_add_listed(struct inputs *inputs, const char *list_path, struct error *error);

/* Keeps the files of one shard, in order and each once. */
void inputs_select(struct inputs *inputs, uint32_t shard, uint32_t shard_count);

/* What messages call a path. */
const char *input_name(const char *path);

/* Reads a file into `contents` and decodes it. Errors name the file. */
bool input_decode(const struct input *input, struct buffer *contents, struct decoded *decoded,
                  struct error *error);

#endif
