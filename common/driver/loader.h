/* Lets a tool that reads streams take measurements and databases in their place:
 *
 *     static struct loader loader;
 *     static const struct command command = {..., .sets = LOADER_FLAG_SETS(&loader)};
 *
 *     loader_init(&loader);
 *     request.paths = options_parse(&command, argc, argv);
 *     if (!loader_read_run(&loader, &run, &request, &error))
 *         die(&error);
 *
 * Any number of runs can be loaded so, one after another. As part of a tool's main function, these
 * may end the process. */
#ifndef DRIVER_LOADER_H
#define DRIVER_LOADER_H

#include "analysis/compare/metric_match.h"
#include "analysis/compare/series.h"
#include "driver/load_options.h"
#include "stream/shards.h"

#include <sys/types.h>

struct loader {
    struct run_loader runs; /* for comparisons */
    struct load_options options;
    struct partial_options partial;
    pid_t watcher; /* of the pipeline that is running, or 0 */
    int saved_input;
};

#define LOADER_FLAG_SETS(loader)                                                                   \
    FLAG_SETS(LOAD_FLAG_SETS(&(loader)->options), &(loader)->partial.flags)

/* Before the options are parsed. The loader must not move. */
void loader_init(struct loader *loader);

/* As run_read(), for measurements and databases too. */
bool loader_read_run(struct loader *loader, struct run *run, const struct run_request *request,
                     struct error *error);

/* For a tool that reads the streams itself. Gives the paths to read them from: the same ones if
 * they are streams. If not, the stream is overlaid but not summarized, and comes on standard input
 * until loader_finish(). */
struct operands loader_start(struct loader *loader, struct operands paths);

/* Call it after reading, and before reporting a failure to read: if the pipeline has failed, its
 * message is the one that counts. */
void loader_finish(struct loader *loader);

/* The entry of a table of flags that lists --vs for --help. */
#define VS_FLAG(target)                                                                            \
    { 0, "vs", NULL, FLAG_SWITCH, (target), "the runs before this are A, and those after it B" }

/* As options_parse(), for "A... --vs B...". Without --vs, all operands are A's, and B has no
 * `items`. */
void options_parse_sides(const struct command *command, int argc, char **argv,
                         struct operands sides[SIDES]);

/* Standard input can be read only once. Ends the process if it is named more often. */
void refuse_repeated_input(const struct operands *lists, size_t count);

#endif
