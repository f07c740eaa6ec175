/* What the reader of an input format offers. Each one is listed in read/input.c. A format comes in
 * one of two shapes. The files of a measurement are decoded side by side, each into profiles over
 * a tree of its own. A database has one tree, with its source structure in place, and its profiles
 * are read side by side. */
#ifndef FORMAT_INPUT_FORMAT_H
#define FORMAT_INPUT_FORMAT_H

#include "format/decoded.h"
#include "format/source_copies.h"

/* hpcrun numbers the threads that stand for a process's GPU streams from here. So do readers, where
 * a database keeps streams apart in another way. */
enum {
    FIRST_GPU_THREAD = 500
};

/* The caller sets the first three fields and zeroes the rest, which it frees in the end. */
struct database {
    const char *path;      /* of the main file; absolute */
    const char *directory; /* that holds it */
    /* It may hold other databases' contexts already, so add to it with cct_child() and
     * scopes_add(). Source files go by source_original_name(). */
    struct cct *tree;

    struct metrics metrics;
    char *title; /* the program's name, or NULL */
    size_t profile_count;
    struct string_list warnings; /* for the caller to show */
    void *state;                 /* the format's own: `state_size` bytes, zeroed at first */
};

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

/* A file's contents, unpacked, for a codec that need not hold them all at once. */
struct input_pieces {
    /* The piece is valid until the next call, and empty after the last. */
    bool (*next)(struct input_pieces *pieces, struct bytes *piece, struct error *error);
    const char *plain_path; /* if they are those of a regular file as it lies on disk, else NULL */
};

struct input_format {
    /* Whether a file that was named, or standard input, is of this format. A database's main file
     * is judged by its first 4 KiB. */
    bool (*recognizes)(struct bytes contents);

    /* For a measurement. */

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

    /* Errors need not name the file. `path` is "-" for standard input. The codec may discard the
     * pages of large contents as it passes them. */
    bool (*decode)(struct decoded *decoded, const char *path, struct bytes contents,
                   struct error *error);

    /* In place of decode(), for a tracer's files. Each holds whole processes, and has their times.
     * A directory that has nothing else stands for those of its files that may_be_file() accepts,
     * but for JSON of another kind. */
    bool (*decode_pieces)(struct decoded *decoded, struct input_pieces *pieces,
                          struct error *error);
    bool (*may_be_file)(const char *path);

    bool is_binary;   /* so that its files are not looked at for gzip */
    bool lacks_ranks; /* nothing in a file says which rank of the run it is */

    /* For a database, which a format is if it has a main name. */

    /* A directory with a file of this name is such a database, and so is the file itself. */
    const char *main_name;
    /* These may be NULL. A file with the extension is a main file too. A directory that lacks the
     * main name stands for the first of the other names in it, or else for all such files. */
    const char *extension;
    const char *const *other_main_names; /* NULL ends the list */

    /* Defines the whole tree, the metrics, the title and the number of profiles. Here and below,
     * errors name the file. */
    size_t state_size;
    bool (*open)(struct database *database, struct error *error);

    /* Fills a cleared profile with number `index`. Several threads call this at once, each with a
     * workspace of its own, which is zeroed at first. Under --shard only some indexes are asked
     * for, so a profile must not depend on which others have been read.
     *
     * It sets the format, the identity, the values, the trace, and `metrics`: those that the
     * profile measures. A thread of which only the trace is known measures none, and its costs are
     * in another profile, with `is_sum` and perhaps `spreads`. The caller supplies
     * the run, the path, the program and the tuple if they are absent. */
    size_t workspace_size;
    bool (*read_profile)(const struct database *database, size_t index, void *workspace,
                         struct profile *profile, struct error *error);
    void (*free_workspace)(void *workspace); /* may be NULL */

    /* Frees what the state holds, also after open() has failed. */
    void (*close)(struct database *database);
};

/* Makes a profile measure every metric of its database. */
static inline void database_measure_all(const struct database *database, struct profile *profile) {
    for (uint32_t metric = 0; metric < metrics_count(&database->metrics); metric++) {
        if (!metric_is_derived(metrics_get(&database->metrics, metric)))
            array_push(&profile->metrics, metric);
    }
}

#endif
