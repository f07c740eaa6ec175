/* What the reader of a finished database offers. A database has one tree, with its source structure
 * in place, and many profiles over that tree, which are read one at a time. Each format is listed
 * in read/databases.c. */
#ifndef FORMAT_DATABASE_FORMAT_H
#define FORMAT_DATABASE_FORMAT_H

#include "base/string_list.h"
#include "cct/cct.h"
#include "cct/profile.h"
#include "format/source_copies.h"
#include "metric/metric.h"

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

struct database_format {
    /* A directory with a file of this name is such a database, and so is the file itself. */
    const char *main_name;
    const char *extension; /* that makes a file a main file too, or NULL */

    /* Whether a file that was named otherwise is a main file, judging by its first 4 KiB. */
    bool (*recognizes)(struct bytes start);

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
