/* The part of a pipeline that gives one overlaid stream of measurements, databases and streams.
 * hpc-load is this alone, and hpc-prof goes on from it. */
#ifndef DRIVER_LOAD_H
#define DRIVER_LOAD_H

#include "driver/load_options.h"

/* Set the options, which it borrows, and zero the rest. It owns its paths. */
struct load_plan {
    struct load_options *options;
    struct string_list measurements;        /* all that is for hpc-read, in the order given */
    struct string_list profiles, databases; /* the same by kind, since databases need no overlay */
    struct string_list streams;
    /* Each directory is a group of metrics, and the other paths are one more. */
    bool groups_directories;
    bool summarizes, drops_profiles;
    bool defers_agent; /* the streams are shards that --agent mpi has yet to see together */

    /* A command for the tasks to run on each stream that they make, or nothing. It is left out, and
     * has no outputs, unless those streams are all the input and need no other filter. */
    struct string_list follower, followers_outputs;
};

void load_plan_free(struct load_plan *plan);

/* Sorts the paths into measurements and streams. */
void load_plan_add(struct load_plan *plan, struct operands paths);

bool load_plan_has_measurements(const struct load_plan *plan);

/* Whether the input can be read more than once. */
bool load_plan_is_on_disk(const struct load_plan *plan);

/* These fail for bad usage. A launcher's scratch directory is by default that which holds the
 * output, or the working directory if `output` is NULL. */
bool load_plan_check(const struct load_plan *plan, struct error *error);
bool load_choose_scratch(const struct load_plan *plan, const char *output, struct error *error);

/* Reads the first profile, and appends its format, such as "hpcrun 04.00". Gives the exit status,
 * after hpc-read's message if there is no profile. Databases are not looked at. */
int load_find_format(const struct load_plan *plan, struct buffer *format);

/* With --launcher, has the tasks load the measurements, and puts their streams in the place of
 * those. Gives the exit status. */
int load_run_tasks(struct load_plan *plan);

/* Appends the commands. The last of them also gets `last_options`. */
void load_add_commands(const struct load_plan *plan, const struct string_list *last_options,
                       struct pipeline *pipeline);

#endif
