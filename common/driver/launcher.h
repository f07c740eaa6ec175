/* Runs commands on every shard of the input, as the tasks of mpirun, srun or GNU parallel. One call
 * is one phase, with a directory of its own, so any number of phases can follow each other. */
#ifndef DRIVER_LAUNCHER_H
#define DRIVER_LAUNCHER_H

#include "driver/pipeline.h"

struct launcher {
    const char *command; /* for a shell; a task's command line is appended */
    const char *scratch; /* a directory that all tasks see */
    /* 0 until it is given or a phase has run; all further phases must then have as many tasks. */
    unsigned shards;
};

/* Each task runs the commands, in turn; driver/task.h says what it
 * adds to them. Appends their outputs to `outputs`: those of the first command in the order of the
 * shards, and so on. These last as long as the process. Gives the exit status, after showing the
 * tasks' messages and naming the tasks at fault. */
int launcher_run(struct launcher *launcher, const struct pipeline *commands,
                 struct string_list *outputs);

#endif
