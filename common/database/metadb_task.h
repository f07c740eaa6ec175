/* The steps that a launcher's task does for a meta.db database; see database/metadb_plan.h.
 */
#ifndef DATABASE_METADB_TASK_H
#define DATABASE_METADB_TASK_H

#include "database/metadb_options.h"

#include <stddef.h>

/* Each writes its result to `output`. The first reads the part from standard input. */
bool metadb_task_outline(const struct metadb_options *options, const char *output,
                         struct error *error);
bool metadb_task_measure(const struct metadb_options *options, const char *plan, size_t part,
                         const char *output, struct error *error);
bool metadb_task_write(const struct metadb_options *options, const char *plan, size_t part,
                       const char *output, struct error *error);

#endif
