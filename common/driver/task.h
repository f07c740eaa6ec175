/* One of the tasks that a launcher starts, and what it shares with driver/launcher.h.
 *
 * The launcher runs "hpc-load --task=WORK/task". That file holds commands. Task I of N claims its
 * shard by creating WORK/I-of-N.log, where its messages go. It runs each command with "--block I/N
 * --output WORK/I-of-N.K.cct", K being the command's number, and with the output of the command
 * before as its standard input. Then it writes its exit status to
 * WORK/I-of-N.status. If the shard was claimed already, it creates WORK/I-of-N.twice. */
#ifndef DRIVER_TASK_H
#define DRIVER_TASK_H

#include "driver/pipeline.h"

#define TASK_OPTION "--task="

/* What the environment says of this process. The count is 0 if the launcher does not tell it. */
struct task_place {
    unsigned number, count;
};

/* False if no launcher has started this process. */
bool task_find_place(struct task_place *place);

/* A job script is itself a task, and its number must not reach the tasks that it starts. */
void task_forget_place(void);

/* `shards` is the count for tasks whose launcher tells none, or 0. */
bool task_write_file(const char *path, const struct pipeline *commands, unsigned shards,
                     struct error *error);

/* WORK/I-of-N followed by the suffix. The caller frees it. */
char *task_file_path(const char *work, struct task_place place, const char *suffix);
char *task_output_path(const char *work, struct task_place place, size_t command);

/* Does the shards "I/N" that are given, or else that of this process. A command's failure is none
 * here: were the launcher to see it, it would kill the other tasks and add pages of its own. */
bool task_run(const char *path, char *const *shards, size_t shard_count, struct error *error);

#endif
