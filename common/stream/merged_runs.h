/* Keeps the runs of merged streams apart; private to common/stream. A profile names its run, mostly
 * by a directory, and two runs can have one name: a directory is used again, or a stream is written
 * by hand. So a stream whose first thread an earlier stream had under the same name is another run,
 * and gets a name of its own, "NAME #2". A zeroed struct is ready; it owns its parts. */
#ifndef STREAM_MERGED_RUNS_H
#define STREAM_MERGED_RUNS_H

#include "base/id_map.h"
#include "base/names.h"
#include "cct/profile.h"

struct merged_runs {
    struct names names;
    struct id_map threads; /* from a hash of run, group, rank and thread to how often it came */
    struct id_map chosen;  /* from a name in the stream at hand to the name that it gets, plus 1 */
};

void merged_runs_begin_stream(struct merged_runs *runs);

/* Renames the profile's run if need be. Shards do not go through here: they are known to be parts,
 * and two may well start with rank 0 and thread 0, as all processes outside MPI do. */
void merged_runs_add(struct merged_runs *runs, struct profile *profile);

void merged_runs_free(struct merged_runs *runs);

/* Version 1 knew no runs. Gives such a profile the directory of its file as its run. */
void profile_assume_run(struct profile *profile);

#endif
