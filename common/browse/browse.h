/* The full-screen browser of hpc-browse. */
#ifndef BROWSE_BROWSE_H
#define BROWSE_BROWSE_H

#include "analysis/run.h"
#include "base/string_list.h"

/* Shows the run until the user quits, with the warnings that loading it gave. `jobs` is the number
 * of threads that read traces, or 0 for one for each CPU. After a failure the terminal is as it
 * was. */
bool browse(const struct run *run, const struct string_list *warnings, uint32_t metric,
            unsigned jobs, struct error *error);

#endif
