/* The full-screen browser of hpc-browse. */
#ifndef BROWSE_BROWSE_H
#define BROWSE_BROWSE_H

#include "analysis/answer.h"
#include "base/string_list.h"

/* Shows the run until the user quits, with the warnings that loading it gave. `asking` has the run
 * and all else but a question. After a failure the terminal is as it was. */
bool browse(const struct answer_request *asking, const struct string_list *warnings,
            uint32_t metric, struct error *error);

#endif
