/* What mpirun, srun and their like tell a process about itself and its job. */
#ifndef PROBE_LAUNCHER_RANK_H
#define PROBE_LAUNCHER_RANK_H

#include <stdbool.h>
#include <stdint.h>

struct launch {
    bool has_rank;
    int rank;
    uint64_t job;    /* a hash of the job's id and size, the same in all ranks; 0 if unknown */
    bool is_spawned; /* by MPI_Comm_spawn: a job of its own, but part of its parent's run */
};

struct launch launcher_describe(void);

#endif
