/* What the codec of an input format offers: how its files are recognized, and decoded. Each one is
 * listed in read/input.c. */
#ifndef FORMAT_INPUT_FORMAT_H
#define FORMAT_INPUT_FORMAT_H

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

    /* Of files in one directory whose names give the same order, only the one with the highest
     * precedence is read. May be NULL. */
    unsigned (*precedence)(const char *name);

    /* Whether a file of this name is one that the codec finds by itself, so that a pattern which
     * also matches it does no harm. May be NULL. */
    bool (*is_companion)(const char *name);

    /* For a format that spreads a profile over files, else NULL: whether a subdirectory holds such
     * files, and which belong together. They are decoded in turn into the same struct. */
    bool (*claims_directory)(const char *name);
    enum input_join (*join)(const char *earlier, const char *later);

    /* Whether a file that was named, or standard input, is of this format. */
    bool (*recognizes)(struct bytes contents);

    /* Errors need not name the file. `path` is "-" for standard input. The codec may discard the
     * pages of large contents as it passes them. */
    bool (*decode)(struct decoded *decoded, const char *path, struct bytes contents,
                   struct error *error);

    bool is_binary;   /* so that its files are not looked at for gzip */
    bool lacks_ranks; /* nothing in a file says which rank of the run it is */
};

#endif
