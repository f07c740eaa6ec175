/* A database does not say which run a profile is from. Processes outside MPI repeat rank 0, and one
 * that was forked repeats a thread of its parent, but only another run repeats all threads of a
 * higher rank. A zeroed struct is ready; it owns its parts. */
#ifndef FORMAT_REPEATED_THREADS_H
#define FORMAT_REPEATED_THREADS_H

#include "base/id_map.h"
#include "cct/profile.h"

#define SEVERAL_RUNS_WARNING                                                                       \
    "it has ranks more than once, and is read as several runs; --run NAME adds them up"

struct repeated_threads {
    struct id_map counts; /* from rank and thread */
};

/* Returns how often the thread came before, which is its run if there are several. */
static inline uint32_t repeated_threads_add(struct repeated_threads *threads, uint32_t rank,
                                            uint32_t thread) {
    return (*id_map_place(&threads->counts, id_map_key(rank, thread)))++;
}

bool repeated_threads_are_runs(const struct repeated_threads *threads);

/* Names a run, which counts from 0. The first keeps the name that it gets from its path. */
void profile_set_later_run(struct profile *profile, const char *directory, uint32_t run);

#endif
