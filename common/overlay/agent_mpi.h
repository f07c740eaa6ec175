/* hpcprof's --agent-mpi. The time in MPI's progress engine becomes `idleness` there, and
 * `imbalance` at the nearest place above that costs all ranks about the same: within it, some ranks
 * wait for the others' work. That takes two passes, so the agent holds the profiles. It borrows the
 * overlaid tree and the metrics; with those two set and the rest zeroed, it is ready. */
#ifndef OVERLAY_AGENT_MPI_H
#define OVERLAY_AGENT_MPI_H

#include "overlay/held_profiles.h"
#include "stream/reader.h"

struct mpi_agent {
    const struct cct *tree;
    struct metrics *metrics;
    struct held_profiles held;
};

/* A profile_visitor. */
bool mpi_agent_hold(struct profile *profile, void *agent, struct error *error);

/* After the last profile: adds the new metrics, gives each profile to `visit` with its values of
 * them, and frees what the agent holds. */
bool mpi_agent_finish(struct mpi_agent *agent, profile_visitor *visit, void *argument,
                      struct error *error);

#endif
