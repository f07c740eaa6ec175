/* Keeps the runs of merged streams apart; private to common/stream. A profile names its run, mostly
 * by a directory, and two runs can have one name: a directory is used again, or a stream is written
 * by hand. So a stream whose first thread an earlier stream had under the same name is another run,
 * and gets a name of its own, "NAME #2". A zeroed struct is ready; it owns its parts. */
#ifndef STREAM_RUNS_H
#define STREAM_RUNS_H

#include "base/id_map.h"
#include "base/names.h"
#include "cct/profile.h"

struct merged_runs {
    struct id_map threads;  /* from a hash of run, group, rank and thread to its last copy */
    struct names names;     /* as the streams give them */
    ARRAY(uint32_t) copies; /* by name: which run of that name this stream holds, or 0 as yet */
};

void merged_runs_begin_stream(struct merged_runs *runs);

/* Renames the profile's run if need be. A stream that holds only some files of a directory is never
 * another run: processes outside MPI all have rank 0 and thread 0. */
void merged_runs_add(struct merged_runs *runs, struct profile *profile, bool has_only_some_files);

void merged_runs_free(struct merged_runs *runs);

/* Version 1 knew no runs. Gives such a profile the directory of its file as its run. */
void profile_assume_run(struct profile *profile);

#endif
