/* The options of every command that loads measurements: those of the filters, and how to run them.
 */
#ifndef DRIVER_LOAD_OPTIONS_H
#define DRIVER_LOAD_OPTIONS_H

#include "driver/launcher.h"
#include "metric/summary_options.h"
#include "overlay/overlay_options.h"
#include "read/read_options.h"

struct running_options {
    struct launcher launcher; /* its command is NULL for none */
    const char *jobs;         /* NULL for the default */
};

extern struct running_options running_options;

/* As --jobs says, once the options have been parsed; 0 for the default. */
static inline unsigned running_jobs(void) {
    return running_options.jobs ? (unsigned)strtoul(running_options.jobs, NULL, 10) : 0;
}
extern struct flag_set running_flags;

/* All the options that say how to load. */
#define LOAD_FLAG_SETS &read_flags, &overlay_flags, &derive_flags, &running_flags

/* The name of an option that was given and can have no effect on a stream, or NULL. */
const char *load_option_for_measurements(void);

#endif
