/* Which input files belong to one run. The files of a directory do. Directories do if no two have
 * the same thread of the same rank, as when each node wrote its own; otherwise each is a run.
 * Each database is a run. */
#ifndef READ_RUNS_H
#define READ_RUNS_H

#include "read/input.h"

/* Numbers the files that state no rank. Sets each input's run to `name`, or if that is NULL, to the
 * path of the run's first directory. Call it before inputs_select(), so that all shards agree. */
void inputs_name_runs(struct inputs *inputs, const char *name);

#endif
