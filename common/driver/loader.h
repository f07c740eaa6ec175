/* Lets a tool that reads streams take measurements and databases in their place, by running
 * hpc-load on them:
 *
 *     static const struct command command = {..., .sets = LOADER_FLAG_SETS};
 *
 *     struct loader loader;
 *     bool done = run_read(&run, loader_start(&loader, paths), needs, &error);
 *     loader_finish(&loader);
 *     if (!done)
 *         die(&error);
 *
 * Any number of runs can be loaded so, one after another. As part of a tool's main function, these
 * end the process on failure. */
#ifndef DRIVER_LOADER_H
#define DRIVER_LOADER_H

#include "driver/load_options.h"
#include "stream/shards.h"

#include <sys/types.h>

#define LOADER_FLAG_SETS FLAG_SETS(LOAD_FLAG_SETS, &partial_flags)

struct loader {
    pid_t pid; /* of hpc-load, or 0 if the paths were streams */
    int saved_input;
};

/* Gives the paths to read streams from: the same ones if they are streams. If not, the stream is
 * overlaid but not summarized, and comes on standard input until loader_finish(). */
struct operands loader_start(struct loader *loader, struct operands paths);

/* Call it after reading, and before reporting a failure to read: if hpc-load has failed, its
 * message is the one that counts. */
void loader_finish(struct loader *loader);

#endif
