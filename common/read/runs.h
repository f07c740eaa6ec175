/* Which input files belong to one run. The files of a directory do. Directories do if no two have
 * the same thread of the same rank, as when each node wrote its own; otherwise each is a run.
 * Each database is a run. */
#ifndef READ_RUNS_H
#define READ_RUNS_H

#include "read/input.h"

/* Numbers the files that state no rank. Sets each input's run to `name`, or if that is NULL, to the
 * path of the run's first directory. Call it before inputs_select(), so that all shards agree. */
void inputs_name_runs(struct inputs *inputs, const char *name);

/* Whether two files are slices of one recording, as `perf record --switch-output` writes them. */
bool paths_are_slices(const char *first, const char *second);

/* The ranks of files that cannot state one, as when perf wrote a file for each rank. Such files of
 * one directory have the last numbers in their names, if these all differ. Otherwise they have no
 * ranks, and are numbered from 0 in the order of their names. */

/* Sets the order of each file that its name does not place. It opens none, so all shards agree. */
void inputs_number_files(struct inputs *inputs);

/* Gives the profiles of such a file their rank. If it holds several processes beside launchers and
 * has siblings, as when perf ran once on each node, it becomes a run of its own, so that no two
 * processes are joined. */
void input_assign_rank(const struct input *input, struct decoded *decoded);

/* A tracer writes a file for each rank and each period in which it recorded, and a directory often
 * has several of those, or several experiments. So such files are one run only if their times
 * overlap and their ranks differ, or if the user has named the run. A zeroed list is empty. */
struct traced_period {
    const char *directory; /* the run of its files so far */
    const char *run;       /* that for the first period, and else the path of its first file */
    struct time_span span;
    struct id_map ranks;
    uint32_t next_rank;
};

struct traced_periods {
    struct traced_period *items;
    size_t count, capacity;
};

/* Sets the run of a file's profiles. Processes without a rank get numbers that are free in it. */
void periods_add_file(struct traced_periods *periods, const struct input *input,
                      struct decoded *decoded);
void periods_free(struct traced_periods *periods);

#endif
