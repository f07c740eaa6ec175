/* Tells the files of earlier runs from those of this one, and removes them.
 *
 * A run is a job of a launcher, or a family: a process and its descendants. Every file has a stamp
 * that names both. Files without a stamp are the user's, and stay. Only the writer calls this. */
#ifndef PROBE_EARLIER_RUN_H
#define PROBE_EARLIER_RUN_H

#include "tau_text.h"

/* `is_placed` says that the program has set its node or context. */
uint64_t run_job_id(bool is_placed);

/* For a process with this stamp that is about to take `place`. Once a run has a file in the
 * directory, this costs its other processes next to nothing.
 *
 * A lone process that `may_be_placed` later may turn out to be one of several ranks, and spares
 * their files. Then the result is false, and the next call takes no short cut. */
bool earlier_run_remove(struct tau_place place, struct run_stamp own, bool may_be_placed);

#endif
