/* The part of a pipeline that gives one overlaid stream of measurements, databases and streams.
 * hpc-load is this alone, and hpc-prof goes on from it. */
#ifndef DRIVER_LOAD_H
#define DRIVER_LOAD_H

#include "driver/launcher.h"
#include "metric/options.h"
#include "overlay/options.h"
#include "read/options.h"

struct running_options {
    struct launcher launcher; /* its command is NULL for none */
    const char *jobs;         /* NULL for the default */
};

extern struct running_options running_options;
extern struct flag_set running_flags;

/* All the options that say how to load. */
#define LOAD_FLAG_SETS &read_flags, &overlay_flags, &derive_flags, &running_flags

/* Start from a zeroed plan; it owns its paths. */
struct load_plan {
    struct string_list measurements; /* for hpc-read, so also databases */
    struct string_list streams;
    bool
        groups_directories; /* each directory is a group of metrics, and the other paths one more */
    bool summarizes, drops_profiles;
};

/* Sorts the paths into measurements and streams. */
void load_plan_add(struct load_plan *plan, struct operands paths);

bool load_plan_has_measurements(const struct load_plan *plan);

/* Whether the input can be read more than once. */
bool load_plan_is_on_disk(const struct load_plan *plan);

/* The name of an option that was given and can have no effect on a stream, or NULL. */
const char *load_option_for_measurements(void);

/* These fail for bad usage. A launcher's scratch directory is by default that which holds the
 * output, or the working directory if `output` is NULL. */
bool load_plan_check(const struct load_plan *plan, struct error *error);
bool load_choose_scratch(const char *output, struct error *error);

/* Reads the first profile, and appends its format, such as "hpcrun 04.00". Gives the exit status,
 * after hpc-read's message if there is no profile. */
int load_find_format(const struct load_plan *plan, struct buffer *format);

/* With --launcher, has the tasks load the measurements, and puts their streams in the place of
 * those. Gives the exit status. */
int load_run_tasks(struct load_plan *plan);

/* Appends the commands. The last of them also gets `last_options`. */
void load_add_commands(const struct load_plan *plan, const struct string_list *last_options,
                       struct pipeline *pipeline);

#endif
