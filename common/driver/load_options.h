/* The options of every command that loads measurements: those of the filters, and how to run them.
 */
#ifndef DRIVER_LOAD_OPTIONS_H
#define DRIVER_LOAD_OPTIONS_H

#include "driver/launcher.h"
#include "metric/summary_options.h"
#include "overlay/overlay_options.h"
#include "read/intake.h"

struct running_options {
    struct flag_set flags;
    struct launcher launcher;  /* its command is NULL for none */
    const char *shards, *jobs; /* as given; NULL for the default */
    unsigned job_count;        /* 0 for the default */
};

/* It must not move. */
struct load_options {
    struct read_options read;
    struct overlay_options overlay;
    struct summary_options summary;
    struct running_options running;
};

/* Before the options are parsed. */
void load_options_init(struct load_options *options);

#define LOAD_FLAG_SETS(options)                                                                    \
    &(options)->read.flags, &(options)->overlay.flags, &(options)->summary.flags,                  \
        &(options)->running.flags

/* The name of an option that was given and can have no effect on a stream, or NULL. */
const char *load_option_for_measurements(const struct load_options *options);

#endif
