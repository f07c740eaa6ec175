/* Has a launcher's tasks write a meta.db database; database/metadb_plan.h tells how. */
#ifndef DRIVER_SPREAD_H
#define DRIVER_SPREAD_H

#include "driver/emitter.h"

/* In place of load_run_tasks(). `directory` is new, and lies in one from scratch_create(). Gives
 * the exit status. If that is success and *is_written is false, this process must still load what
 * the plan now names, and write the database. */
int spread_write_metadb(struct load_plan *plan, const struct emitter *emitter,
                        const char *directory, bool *is_written);

#endif
