/* Where a process's profiles go: its node and context in the output directory. Files of the same
 * run and of the user are never replaced, and those of an earlier run are never left to mix with
 * the new ones. Only the writer calls this. Failures are reported here. */
#ifndef PROBE_PROFILE_FILES_H
#define PROBE_PROFILE_FILES_H

#include "recorder.h"

/* Settles the place, unless it is settled. If the program has changed its node or context since,
 * moves the files of threads below `thread_count` there. `is_whole` says that all threads are
 * about to be written. */
bool profile_files_claim(uint32_t thread_count, bool is_whole);

/* Open frames count until the tick `now`. */
bool profile_files_write(struct recorder *recorder, uint64_t now);

void profile_files_start(void);
void profile_files_after_fork(void);

#endif
