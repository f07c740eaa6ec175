/* For the commands that compare runs. As part of a tool's main function, these may end the
 * process. */
#ifndef DRIVER_RUN_LOADER_H
#define DRIVER_RUN_LOADER_H

#include "analysis/metric_match.h"
#include "driver/loader.h"

/* As run_read(), for measurements and databases too. */
bool loader_read_run(struct run *run, const struct run_request *request, struct error *error);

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
